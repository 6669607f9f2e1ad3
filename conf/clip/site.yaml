# With site=FOLDER: as much clipping as it has, if it has more than the training clips.
_target_: ablate.augment.Clip
overload_db: measured
p: measured
