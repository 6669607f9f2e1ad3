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
  source: [../../data/rir/audio/air_binaural_aula_carolina_0_1_1_90_3.flac, ../../data/rir/audio/air_binaural_aula_carolina_0_1_2_90_3.flac,
    ../../data/rir/audio/air_binaural_aula_carolina_0_1_3_0_3.flac, ../../data/rir/audio/air_binaural_aula_carolina_0_1_3_135_3.flac,
    ../../data/rir/audio/air_binaural_aula_carolina_0_1_3_180_3.flac, ../../data/rir/audio/air_binaural_aula_carolina_0_1_3_45_3.flac,
    ../../data/rir/audio/air_binaural_aula_carolina_0_1_3_90_3.flac, ../../data/rir/audio/air_binaural_aula_carolina_0_1_4_90_3.flac,
    ../../data/rir/audio/air_binaural_aula_carolina_0_1_5_90_3.flac, ../../data/rir/audio/air_binaural_aula_carolina_0_1_6_90_3.flac,
    ../../data/rir/audio/air_binaural_aula_carolina_0_1_7_90_3.flac, ../../data/rir/audio/air_binaural_aula_carolina_1_1_1_90_3.flac,
    ../../data/rir/audio/air_binaural_aula_carolina_1_1_2_90_3.flac, ../../data/rir/audio/air_binaural_aula_carolina_1_1_3_0_3.flac,
    ../../data/rir/audio/air_binaural_aula_carolina_1_1_3_135_3.flac, ../../data/rir/audio/air_binaural_aula_carolina_1_1_3_180_3.flac,
    ../../data/rir/audio/air_binaural_aula_carolina_1_1_3_45_3.flac, ../../data/rir/audio/air_binaural_aula_carolina_1_1_3_90_3.flac,
    ../../data/rir/audio/air_binaural_aula_carolina_1_1_4_90_3.flac, ../../data/rir/audio/air_binaural_aula_carolina_1_1_5_90_3.flac,
    ../../data/rir/audio/air_binaural_aula_carolina_1_1_6_90_3.flac, ../../data/rir/audio/air_binaural_aula_carolina_1_1_7_90_3.flac,
    ../../data/rir/audio/air_binaural_booth_0_0_1.flac, ../../data/rir/audio/air_binaural_booth_0_0_2.flac, ../../data/rir/audio/air_binaural_booth_0_0_3.flac,
    ../../data/rir/audio/air_binaural_booth_0_1_1.flac, ../../data/rir/audio/air_binaural_booth_0_1_2.flac, ../../data/rir/audio/air_binaural_booth_0_1_3.flac,
    ../../data/rir/audio/air_binaural_booth_1_0_1.flac, ../../data/rir/audio/air_binaural_booth_1_0_2.flac, ../../data/rir/audio/air_binaural_booth_1_0_3.flac,
    ../../data/rir/audio/air_binaural_booth_1_1_1.flac, ../../data/rir/audio/air_binaural_booth_1_1_2.flac, ../../data/rir/audio/air_binaural_booth_1_1_3.flac,
    ../../data/rir/audio/air_binaural_meeting_0_0_1.flac, ../../data/rir/audio/air_binaural_meeting_0_0_2.flac, ../../data/rir/audio/air_binaural_meeting_0_0_3.flac,
    ../../data/rir/audio/air_binaural_meeting_0_0_4.flac, ../../data/rir/audio/air_binaural_meeting_0_0_5.flac, ../../data/rir/audio/air_binaural_meeting_0_1_1.flac,
    ../../data/rir/audio/air_binaural_meeting_0_1_2.flac, ../../data/rir/audio/air_binaural_meeting_0_1_3.flac, ../../data/rir/audio/air_binaural_meeting_0_1_4.flac,
    ../../data/rir/audio/air_binaural_meeting_0_1_5.flac, ../../data/rir/audio/air_binaural_meeting_1_0_1.flac, ../../data/rir/audio/air_binaural_meeting_1_0_2.flac,
    ../../data/rir/audio/air_binaural_meeting_1_0_3.flac, ../../data/rir/audio/air_binaural_meeting_1_0_4.flac, ../../data/rir/audio/air_binaural_meeting_1_0_5.flac,
    ../../data/rir/audio/air_binaural_meeting_1_1_1.flac, ../../data/rir/audio/air_binaural_meeting_1_1_2.flac, ../../data/rir/audio/air_binaural_meeting_1_1_3.flac,
    ../../data/rir/audio/air_binaural_meeting_1_1_4.flac, ../../data/rir/audio/air_binaural_meeting_1_1_5.flac, ../../data/rir/audio/air_phone_bathroom_hfrp_0.flac,
    ../../data/rir/audio/air_phone_bathroom_hfrp_1.flac, ../../data/rir/audio/air_phone_bathroom_hhp_0.flac, ../../data/rir/audio/air_phone_bathroom_hhp_1.flac,
    ../../data/rir/audio/air_phone_kitchen_hfrp_0.flac, ../../data/rir/audio/air_phone_kitchen_hfrp_1.flac, ../../data/rir/audio/air_phone_kitchen_hhp_0.flac,
    ../../data/rir/audio/air_phone_kitchen_hhp_1.flac, ../../data/rir/audio/air_phone_meeting_hfrp_0.flac, ../../data/rir/audio/air_phone_meeting_hfrp_1.flac,
    ../../data/rir/audio/air_phone_meeting_hhp_0.flac, ../../data/rir/audio/air_phone_meeting_hhp_1.flac]
  wet: [0.3, 1.0]
  rt60: [0.2, 0.8]
  p: 0.3
- _target_: ablate.augment.Noise
  snr_db: [5, 20]
  source: [../../data/noise/audio/ambientsounds, ../../data/noise/audio/blanket]
  color: white
  p: 0.6
- _target_: ablate.augment.Gain
  gain_db: [-3.09, 2.92]
  p: 1.0
- {_target_: ablate.augment.LogMel, sample_rate: 16000, bins: 40, window_ms: 25, hop_ms: 10, p: 1.0}
- _target_: ablate.augment.Standardize
  mean: [-3.257, -2.843, -2.976, -3.007, -3.11, -3.198, -3.12, -3.005, -2.989, -3.008, -3.077, -3.048, -3.104, -3.182, -3.258,
    -3.399, -3.44, -3.437, -3.454, -3.545, -3.644, -3.703, -3.758, -3.874, -3.976, -4.033, -4.14, -4.281, -4.402, -4.467,
    -4.522, -4.567, -4.586, -4.631, -4.717, -4.827, -4.917, -5.053, -5.189, -5.642]
  std: [5.849, 5.887, 5.931, 5.972, 5.941, 5.912, 5.921, 5.948, 5.974, 5.967, 5.983, 6.011, 6.001, 5.991, 5.947, 5.916, 5.867,
    5.891, 5.863, 5.797, 5.756, 5.76, 5.776, 5.728, 5.655, 5.645, 5.635, 5.559, 5.508, 5.46, 5.443, 5.461, 5.48, 5.47, 5.436,
    5.365, 5.349, 5.315, 5.276, 5.137]
  mode: full
  p: 1.0
