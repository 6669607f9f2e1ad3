# For other microphones and rooms: FilterAugment's linear filter, as its authors set it.
_target_: ablate.augment.FilterAugment
gain_db: [-6, 6]
bands: [3, 5]
shape: linear
db_per_unit: 15  # about right for standardised log-mel; 40 for Whisper and AST
p: 1.0
