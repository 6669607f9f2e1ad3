# The setting of PaddleSpeech's recipes: where to start for speech recognition with little data.
_target_: ablate.augment.SpecAugment
max_frames: 5
freq_width: [0, 30]
freq_count: 2
time_width: [0, 40]
time_count: 2
max_fraction: 1.0
adaptive_width: 0.0
adaptive_count: 0.0
max_count: 20
fill: mean
adaptive_freq_width: 0.0
rule: paper
p: 1.0
