# With site=FOLDER: around its band, if that may be narrower than the training clips'.
_target_: ablate.augment.BandLimit
low_hz: measured
high_hz: measured
order: measured
before_noise: true  # the site's noise is as the microphone heard it
p: 0.7
