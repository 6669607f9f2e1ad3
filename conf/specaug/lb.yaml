# LibriSpeech Basic (Park et al. 2019): for sentences and hundreds of hours.
_target_: ablate.augment.SpecAugment
max_frames: 80
freq_width: [0, 27]
freq_count: 1
time_width: [0, 100]
time_count: 1
max_fraction: 1.0
adaptive_width: 0.0
adaptive_count: 0.0
max_count: 20
fill: zero
adaptive_freq_width: 0.0
rule: paper
p: 1.0
