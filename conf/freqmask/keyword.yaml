# The frequency mask of specaug=keyword alone: for short clips or few bins.
_target_: ablate.augment.FreqMask
width: [0, 15]
count: 1
fill: mean
p: 1.0
