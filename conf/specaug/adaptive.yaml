# For utterances of very different lengths: time masks grow in number and width with the clip (arXiv:1912.05533).
_target_: ablate.augment.SpecAugment
max_frames: 80
freq_width: [0, 27]
freq_count: 2
time_width: [0, 100]
time_count: 2
max_fraction: 1.0
adaptive_width: 0.04
adaptive_count: 0.04
max_count: 20
fill: zero
adaptive_freq_width: 0.0
rule: paper
p: 1.0
