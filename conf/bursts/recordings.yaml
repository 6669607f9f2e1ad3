# For when you have short sounds, none of them of your classes: set bursts.source to a file, folder or pattern.
_target_: ablate.augment.Bursts
snr_db: [0, 15]
source: ???
per_second: [0.2, 1.0]
seconds: [0.2, 1.0]
p: 0.3
