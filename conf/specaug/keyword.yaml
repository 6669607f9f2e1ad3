# A gentle start for clips of about a second: no warp, one mask of each kind.
_target_: ablate.augment.SpecAugment
max_frames: 0
freq_width: [0, 15]
freq_count: 1
time_width: [0, 20]
time_count: 1
max_fraction: 0.2
adaptive_width: 0.0
adaptive_count: 0.0
max_count: 20
fill: mean
adaptive_freq_width: 0.0
rule: paper
p: 1.0
