# For clips that begin and end in silence: up to 20% of the clip either way, with silence in the gap.
_target_: ablate.augment.Shift
fraction: [-0.2, 0.2]
seconds: null  # replaces fraction
fill: zeros
ambient_db: -30  # unused with zeros
source: null
p: 0.3
