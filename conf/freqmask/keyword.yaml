# The frequency mask of specaug=keyword alone: for short clips or few bins.
_target_: ablate.augment.FreqMask
width: [0, 15]
count: 1
fill: mean
adaptive_width: 0.0
rule: paper
p: 1.0
