# The time masks of specaug=mild alone, for clips of a few seconds.
_target_: ablate.augment.TimeMask
width: [0, 40]
count: 2
max_fraction: 1.0
adaptive_width: 0.0
adaptive_count: 0.0
max_count: 20
fill: mean
rule: paper
p: 1.0
