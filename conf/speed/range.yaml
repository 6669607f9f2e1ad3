# For more variety than Kaldi's three speeds: any pace and pitch within 10%.
_target_: ablate.augment.Speed
factor: [0.9, 1.1]
p: 0.3
