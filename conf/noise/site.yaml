# With site=FOLDER: the noise in its pauses, around its SNR.
_target_: ablate.augment.Noise
snr_db: measured
source: measured
color: white  # unused with a source
p: 0.7
