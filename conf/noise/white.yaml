# For the noise of a microphone or a line: hiss, equally strong at every frequency.
_target_: ablate.augment.Noise
snr_db: [10, 25]
source: null
color: white
level_db: null  # an RMS in dBFS, in place of snr_db
transform: null  # changes the noise before it is added
p: 0.6
