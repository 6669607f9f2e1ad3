format: 1
tested_with: {sample_rate: 8000, bins: 40, window_ms: 25, hop_ms: 10}
transforms:
- _target_: ablate.augment.Speed
  factor: [0.9, 1.1]
  p: 0.3
- _target_: ablate.augment.Reverb
  source: [../../data/rir/audio/*binaural_stairway*, ../../data/rir/audio/*binaural_lecture*, ../../data/rir/audio/*binaural_meeting*,
    ../../data/rir/audio/*binaural_booth*]
  wet: [0.5, 1.0]
  rt60: [0.1, 1.0]
  moves_targets: false
  p: 0.5
- _target_: ablate.augment.Noise
  snr_db: [0, 20]
  source: ../../data/noise/audio/blanket
  color: white
  level_db: null
  transform: null
  p: 0.6
- _target_: ablate.augment.Gain
  gain_db: [-3.09, 2.92]
  p: 1.0
- {_target_: ablate.augment.LogMel, sample_rate: 8000, bins: 40, window_ms: 25, hop_ms: 10, p: 1.0}
- _target_: ablate.augment.Standardize
  mean: [-5.715, -4.269, -3.015, -2.689, -2.355, -2.179, -2.559, -2.544, -2.649, -2.459, -2.514, -3.076, -3.591, -4.168, -4.561,
    -4.87, -5.151, -5.456, -5.777, -6.169, -6.317, -6.487, -6.471, -6.286, -6.068, -6.009, -6.001, -6.125, -6.306, -6.356,
    -6.388, -6.322, -6.209, -6.403, -6.757, -6.843, -6.586, -6.204, -6.077, -6.452]
  std: [3.733, 3.322, 3.402, 3.295, 3.494, 3.71, 3.594, 3.871, 4.059, 4.036, 3.999, 3.949, 3.949, 3.883, 3.848, 3.714, 3.487,
    3.389, 3.257, 3.211, 3.22, 3.196, 3.252, 3.251, 3.249, 3.195, 3.154, 3.086, 2.844, 2.802, 2.717, 2.79, 2.931, 3.021, 2.979,
    2.936, 3.036, 3.081, 3.044, 3.029]
  mode: full
  p: 1.0
