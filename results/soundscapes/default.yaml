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
  fill: ambient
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
  snr_db: [10, 25]
  source: null
  color: white
  p: 0.6
- _target_: ablate.augment.Gain
  gain_db: [-3.09, 2.92]
  p: 1.0
- {_target_: ablate.augment.LogMel, sample_rate: 16000, bins: 40, window_ms: 25, hop_ms: 10, p: 1.0}
- _target_: ablate.augment.Standardize
  mean: [-1.632, -0.97, -1.118, -1.382, -1.768, -2.117, -2.168, -2.22, -2.307, -2.334, -2.448, -2.521, -2.697, -2.852, -2.998,
    -3.213, -3.302, -3.359, -3.451, -3.548, -3.612, -3.656, -3.698, -3.825, -3.971, -4.076, -4.124, -4.244, -4.255, -4.064,
    -3.743, -3.558, -3.79, -4.333, -4.707, -4.89, -5.076, -5.158, -5.29, -5.788]
  std: [2.333, 1.975, 1.962, 2.262, 2.432, 2.464, 2.451, 2.435, 2.45, 2.449, 2.498, 2.59, 2.66, 2.716, 2.722, 2.791, 2.89,
    3.012, 3.028, 2.984, 2.996, 3.049, 3.034, 3.045, 3.132, 3.239, 3.231, 3.236, 3.18, 3.057, 3.168, 3.362, 3.317, 3.425,
    3.599, 3.593, 3.716, 3.644, 3.618, 3.625]
  mode: full
  p: 1.0
