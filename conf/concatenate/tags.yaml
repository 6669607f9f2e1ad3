# For task=tag: another clip follows, and the pair has the tags of both.
_target_: ablate.augment.Concatenate
gap_seconds: 0.0
max_seconds: 30.0
labels: union
p: 0.3
