format: 1
tested_with: {sample_rate: 16000, bins: 80, window_ms: 25, hop_ms: 10}
transforms:
- _target_: ablate.augment.Tempo
  factor: [0.8, 1.25]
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
  wet: [0.6, 1.0]
  rt60: [0.2, 0.8]
  p: 0.6
- _target_: ablate.augment.Noise
  snr_db: [5, 20]
  source: [../../data/noise/audio/ambientsounds, ../../data/noise/audio/blanket]
  color: white
  p: 0.6
- {_target_: ablate.augment.LogMel, sample_rate: 16000, bins: 80, window_ms: 25, hop_ms: 10, p: 1.0}
- _target_: ablate.augment.Standardize
  mean: [-6.041, -5.251, -5.325, -4.473, -4.277, -3.7, -3.329, -3.087, -2.977, -3.185, -3.744, -3.962, -3.785, -3.808, -3.989,
    -4.11, -4.26, -4.557, -4.914, -5.361, -5.544, -5.455, -5.862, -5.903, -6.14, -6.087, -6.404, -6.511, -6.528, -6.647, -6.867,
    -6.976, -6.867, -6.825, -6.985, -7.044, -6.973, -6.946, -6.843, -6.866, -6.79, -6.814, -6.744, -6.732, -6.699, -6.645,
    -6.592, -6.558, -6.518, -6.509, -6.515, -6.574, -6.607, -6.654, -6.669, -6.658, -6.651, -6.672, -6.769, -6.949, -7.104,
    -7.312, -7.504, -7.687, -7.852, -8.003, -8.167, -8.349, -8.523, -8.649, -8.763, -8.869, -8.964, -8.974, -8.968, -8.961,
    -8.977, -8.889, -8.552, -8.189]
  std: [2.185, 2.439, 2.955, 3.999, 4.256, 4.0, 3.88, 3.847, 3.91, 3.821, 3.797, 3.845, 3.897, 4.117, 4.277, 4.168, 3.949,
    3.866, 3.953, 3.987, 3.996, 3.911, 3.8, 3.802, 3.746, 3.605, 3.546, 3.535, 3.367, 3.347, 3.449, 3.459, 3.276, 3.208, 3.363,
    3.423, 3.409, 3.454, 3.471, 3.475, 3.497, 3.515, 3.533, 3.543, 3.564, 3.614, 3.664, 3.724, 3.768, 3.783, 3.808, 3.766,
    3.731, 3.707, 3.719, 3.744, 3.748, 3.727, 3.703, 3.637, 3.572, 3.528, 3.481, 3.426, 3.41, 3.391, 3.375, 3.352, 3.339,
    3.307, 3.264, 3.218, 3.166, 3.128, 3.08, 3.024, 2.984, 2.925, 2.946, 2.986]
  mode: full
  p: 1.0
