# For sounds that will not be neatly centred: up to 10% of the clip either way. What leaves one end enters the other.
_target_: ablate.augment.Shift
fraction: [-0.1, 0.1]
seconds: null  # replaces fraction
fill: wrap
ambient_db: -30  # unused with wrap
source: null
p: 0.3
