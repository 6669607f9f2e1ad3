# For recordings that were made a little too loud: the peaks are cut off.
_target_: ablate.augment.Clip
overload_db: [3, 15]
p: 0.3
