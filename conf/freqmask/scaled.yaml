# The frequency masks of specaug=scaled alone: each under 15% of the bins, however many there are.
_target_: ablate.augment.FreqMask
width: [0, 27] # used only if adaptive_width is 0
count: 2
fill: mean
adaptive_width: 0.15
rule: paper
p: 1.0
