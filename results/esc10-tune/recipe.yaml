format: 1
tested_with: {sample_rate: 16000, bins: 40, window_ms: 25, hop_ms: 10}
transforms:
- _target_: ablate.augment.Speed
  factor: [0.9, 1.1]
  p: 0.3
- _target_: ablate.augment.Pitch
  semitones: [-2, 2]
  p: 0.3
- _target_: ablate.augment.Shift
  fraction: [-0.2, 0.2]
  seconds: null
  fill: zeros
  ambient_db: -30
  source: null
  p: 0.3
- _target_: ablate.augment.Reverb
  source: [../../data/rir/audio/*binaural_stairway*, ../../data/rir/audio/*binaural_lecture*, ../../data/rir/audio/*binaural_meeting*,
    ../../data/rir/audio/*binaural_booth*]
  wet: [0.3, 1.0]
  rt60: [0.2, 0.8]
  p: 0.3
- _target_: ablate.augment.Noise
  snr_db: [5, 20]
  source: ../../data/noise/audio/blanket
  color: white
  p: 0.6
- _target_: ablate.augment.Gain
  gain_db: [-3.09, 2.92]
  p: 1.0
- {_target_: ablate.augment.LogMel, sample_rate: 16000, bins: 40, window_ms: 25, hop_ms: 10, p: 1.0}
- _target_: ablate.augment.Standardize
  mean: [-3.281, -2.862, -2.991, -3.019, -3.119, -3.204, -3.126, -3.011, -2.994, -3.013, -3.083, -3.053, -3.108, -3.185, -3.26,
    -3.401, -3.442, -3.438, -3.457, -3.548, -3.647, -3.707, -3.761, -3.877, -3.979, -4.035, -4.141, -4.283, -4.404, -4.467,
    -4.523, -4.569, -4.588, -4.634, -4.719, -4.83, -4.92, -5.056, -5.193, -5.646]
  std: [5.846, 5.891, 5.937, 5.979, 5.95, 5.92, 5.929, 5.956, 5.982, 5.974, 5.99, 6.019, 6.009, 6.0, 5.956, 5.925, 5.876,
    5.899, 5.871, 5.806, 5.765, 5.769, 5.786, 5.737, 5.665, 5.654, 5.644, 5.569, 5.518, 5.469, 5.452, 5.47, 5.489, 5.478,
    5.444, 5.374, 5.358, 5.323, 5.283, 5.144]
  mode: full
  p: 1.0
