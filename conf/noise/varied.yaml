# For robustness to noise when you have no recordings of it: many spectra, steady or in bursts, as real noise is.
_target_: ablate.augment.Noise
snr_db: [0, 20]
source: null
color: varied
level_db: null  # an RMS in dBFS, in place of snr_db
transform: null  # changes the noise before it is added
p: 0.6
