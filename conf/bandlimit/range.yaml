# For small devices and unknown lines: the band starts and ends somewhere else in each clip.
_target_: ablate.augment.BandLimit
low_hz: [50, 400]
high_hz: [3000, 7500]
order: 4
before_noise: false
p: 0.3
