# For when you have recordings of the places where the model will listen: set noise.source to a file, folder or pattern.
_target_: ablate.augment.Noise
snr_db: [0, 20]
source: ???
color: white  # unused with a source
level_db: null  # an RMS in dBFS, in place of snr_db
transform: null  # changes the noise before it is added
p: 0.6
