# For robustness to noise when you have no recordings of it: hiss, equally strong at every frequency.
_target_: ablate.augment.Noise
snr_db: [10, 25]
source: null
color: white
p: 0.6
