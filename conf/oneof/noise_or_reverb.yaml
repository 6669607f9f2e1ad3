# Noise or a room, never both at once: for when the two together make clips too hard. Copy it to choose among others.
_target_: ablate.augment.OneOf
transforms:
  - {_target_: ablate.augment.Noise, name: oneof_noise, snr_db: [10, 25], source: null, color: pink, p: 1.0}
  - {_target_: ablate.augment.Reverb, name: oneof_reverb, source: null, wet: [0.3, 1.0], rt60: [0.2, 0.8], p: 1.0}
weights: [2, 1]
p: 0.6
