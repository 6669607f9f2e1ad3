# As zeros, for audio that is never digitally silent: the gap gets quiet pink noise, or the recordings in shift.source.
_target_: ablate.augment.Shift
fraction: [-0.2, 0.2]
seconds: null  # replaces fraction
fill: ambient
ambient_db: -30
source: null
p: 0.3
