# For the rumble of rooms, fans and traffic when you have no recordings of them: stronger at low frequencies.
_target_: ablate.augment.Noise
snr_db: [10, 25]
source: null
color: pink
level_db: null  # an RMS in dBFS, in place of snr_db
transform: null  # changes the noise before it is added
p: 0.6
