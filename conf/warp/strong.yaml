# The warp of specaug=lb and ld alone, for sentences. It skips clips of 160 frames or fewer.
_target_: ablate.augment.TimeWarp
max_frames: 80
p: 1.0
