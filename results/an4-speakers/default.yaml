format: 1
tested_with: {sample_rate: 16000, bins: 40, window_ms: 25, hop_ms: 10}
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
- {_target_: ablate.augment.LogMel, sample_rate: 16000, bins: 40, window_ms: 25, hop_ms: 10, p: 1.0}
- _target_: ablate.augment.Standardize
  mean: [-4.526, -3.497, -2.837, -2.34, -2.345, -2.935, -2.94, -3.213, -3.635, -4.26, -4.727, -5.013, -5.307, -5.62, -5.789,
    -6.112, -6.056, -6.188, -6.155, -6.067, -6.009, -5.963, -5.889, -5.8, -5.721, -5.765, -5.876, -5.922, -5.924, -6.076,
    -6.39, -6.745, -7.088, -7.413, -7.742, -7.979, -8.159, -8.17, -8.165, -7.74]
  std: [2.505, 3.75, 3.983, 3.858, 3.832, 3.806, 4.07, 4.176, 3.947, 3.982, 3.93, 3.813, 3.673, 3.523, 3.38, 3.423, 3.26,
    3.371, 3.448, 3.491, 3.523, 3.558, 3.61, 3.709, 3.795, 3.808, 3.732, 3.726, 3.741, 3.685, 3.588, 3.505, 3.438, 3.408,
    3.374, 3.299, 3.195, 3.105, 2.998, 2.964]
  mode: full
  p: 1.0
