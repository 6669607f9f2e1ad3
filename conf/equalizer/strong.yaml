# For very different devices: a smooth response within 12 dB.
_target_: ablate.augment.Equalizer
gain_db: [-12, 12]
bands: 8
p: 0.5
