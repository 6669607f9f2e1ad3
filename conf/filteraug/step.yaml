# FilterAugment's step filter: one gain for each band, with sharp edges.
_target_: ablate.augment.FilterAugment
gain_db: [-6, 6]
bands: [2, 4]
shape: step
db_per_unit: 15  # about right for standardised log-mel; 40 for Whisper and AST
p: 1.0
