# For shouts and microphones held too close: audible distortion.
_target_: ablate.augment.Clip
overload_db: [10, 30]
p: 0.3
