# Another microphone for each clip: an uneven response, less bass, and another level.
format: 1
transforms:
  - { _target_: ablate.augment.Equalizer, gain_db: [-12, 12], bands: 8 }
  - { _target_: ablate.augment.BandLimit, low_hz: [50, 250], high_hz: null }
  - { _target_: ablate.augment.Gain, gain_db: [-9, 3] }
