# For knocks and clatter when you have no recordings of them: bursts of noise that die away.
_target_: ablate.augment.Bursts
snr_db: [0, 15]
source: null
per_second: [0.2, 1.0]
seconds: [0.1, 0.6]
p: 0.3
