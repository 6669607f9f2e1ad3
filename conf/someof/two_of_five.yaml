# Two of five for each clip, as in RandAugment: variety, without all of them at once. Copy it to choose among others.
_target_: ablate.augment.SomeOf
transforms:
  - {_target_: ablate.augment.Speed, name: someof_speed, factor: [0.9, 1.1], p: 1.0}
  - {_target_: ablate.augment.Pitch, name: someof_pitch, semitones: [-2, 2], p: 1.0}
  - {_target_: ablate.augment.Reverb, name: someof_reverb, source: null, wet: [0.3, 1.0], rt60: [0.2, 0.8], p: 1.0}
  - {_target_: ablate.augment.Noise, name: someof_noise, snr_db: [10, 25], source: null, color: pink, p: 1.0}
  - {_target_: ablate.augment.Gain, name: someof_gain, gain_db: [-3.09, 2.92], p: 1.0}
k: 2
p: 0.8
