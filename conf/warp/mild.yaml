# The warp of specaug=mild alone, to see what it adds. It skips clips of 10 frames or fewer.
_target_: ablate.augment.TimeWarp
max_frames: 5
p: 1.0
