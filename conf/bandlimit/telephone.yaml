# For calls: the band of a telephone line.
_target_: ablate.augment.BandLimit
low_hz: 300
high_hz: 3400
order: 4
before_noise: false
p: 0.3
