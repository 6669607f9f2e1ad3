# Switchboard Mild (Park et al. 2019): no time mask covers more than a fifth of a clip, so it suits short utterances.
_target_: ablate.augment.SpecAugment
max_frames: 40
freq_width: [0, 15]
freq_count: 2
time_width: [0, 70]
time_count: 2
max_fraction: 0.2
adaptive_width: 0.0
adaptive_count: 0.0
max_count: 20
fill: zero
adaptive_freq_width: 0.0
rule: paper
p: 1.0
