# The time masks of specaug=scaled alone: each under 10% of the clip, however long it is.
_target_: ablate.augment.TimeMask
width: [0, 40] # used only if adaptive_width is 0
count: 2
max_fraction: 1.0
adaptive_width: 0.1
adaptive_count: 0.0
max_count: 20
fill: mean
rule: paper
p: 1.0
