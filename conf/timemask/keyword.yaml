# The time mask of specaug=keyword alone: for clips of about a second.
_target_: ablate.augment.TimeMask
width: [0, 20]
count: 1
max_fraction: 0.2
adaptive_width: 0.0
adaptive_count: 0.0
max_count: 20
fill: mean
rule: paper
p: 1.0
