# For any features and clips: two masks of under 15% of the bins, and two of under 10% of the clip.
_target_: ablate.augment.SpecAugment
max_frames: 0
freq_width: [0, 27] # used only if adaptive_freq_width is 0
freq_count: 2
time_width: [0, 40] # used only if adaptive_width is 0
time_count: 2
max_fraction: 1.0
adaptive_width: 0.1
adaptive_count: 0.0
max_count: 20
fill: mean
adaptive_freq_width: 0.15
rule: paper
p: 1.0
