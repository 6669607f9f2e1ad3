format: 1
transforms:
- _target_: ablate.augment.Noise
  snr_db: [5.0, 30.0]
  source: null
  color: varied
  level_db: null
  transform: null
  p: 0.6
- _target_: ablate.augment.BandLimit
  low_hz: null
  high_hz: [2000.0, 6000.0]
  order: 4
  before_noise: false
  p: 0.3
- _target_: ablate.augment.Clip
  overload_db: [3.0, 20.0]
  p: 0.3
