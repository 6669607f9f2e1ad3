# For the rumble of rooms, fans and traffic when you have no recordings of them: stronger at low frequencies.
_target_: ablate.augment.Noise
snr_db: [10, 25]
source: null
color: pink
p: 0.6
