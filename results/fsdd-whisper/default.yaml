format: 1
tested_with: {sample_rate: 8000, bins: 80, window_ms: 25.0, hop_ms: 10.0}
transforms:
- _target_: ablate.augment.Speed
  factor: [0.9, 1.1]
  p: 0.3
- _target_: ablate.augment.Pitch
  semitones: [-2, 2]
  p: 0.3
- _target_: ablate.augment.Shift
  fraction: [-0.4, 0.4]
  seconds: null
  fill: zeros
  ambient_db: -30
  source: null
  p: 0.6
- _target_: ablate.augment.Reverb
  source: [../../data/rir/audio/*binaural_stairway*, ../../data/rir/audio/*binaural_lecture*, ../../data/rir/audio/*binaural_meeting*,
    ../../data/rir/audio/*binaural_booth*]
  wet: [0.6, 1.0]
  rt60: [0.2, 0.8]
  p: 0.6
- _target_: ablate.augment.Noise
  snr_db: [5, 20]
  source: ../../data/noise/audio/blanket
  color: white
  p: 0.6
- _target_: ablate.augment.Gain
  gain_db: [-3.09, 2.92]
  p: 1.0
- {_target_: ablate.models.front_ends.WhisperLogMel, sample_rate: 8000, bins: 80, window_ms: 25.0, hop_ms: 10.0, model_rate: 16000,
  p: 1.0}
