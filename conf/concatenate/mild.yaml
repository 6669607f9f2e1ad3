# For speech recognition and events: another clip follows, with its transcript or events.
_target_: ablate.augment.Concatenate
gap_seconds: 0.0
max_seconds: 30.0
labels: blend
p: 0.3
