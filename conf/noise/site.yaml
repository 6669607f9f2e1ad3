# With site=FOLDER: the noise in its pauses, around its SNR.
_target_: ablate.augment.Noise
snr_db: measured
source: measured
color: white  # unused with a source
level_db: null  # an RMS in dBFS, in place of snr_db
transform: null  # changes the noise before it is added
p: 0.7
