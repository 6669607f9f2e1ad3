# For faster and slower speakers, with pitch left as it is.
_target_: ablate.augment.Tempo
factor: [0.8, 1.25]
p: 0.3
