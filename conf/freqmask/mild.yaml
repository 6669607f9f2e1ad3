# The frequency masks of specaug=mild alone, to see what they add.
_target_: ablate.augment.FreqMask
width: [0, 30]
count: 2
fill: mean
adaptive_width: 0.0
rule: paper
p: 1.0
