# For other microphones: a smooth response within 6 dB.
_target_: ablate.augment.Equalizer
gain_db: [-6, 6]
bands: 8
p: 0.5
