# For voices that the training data lacks: two semitones either way, length kept. Not where pitch decides the label.
_target_: ablate.augment.Pitch
semitones: [-2, 2]
p: 0.3
