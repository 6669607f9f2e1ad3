# A gentler shift, for when pitch says something of the label: one semitone either way.
_target_: ablate.augment.Pitch
semitones: [-1, 1]
p: 0.3
