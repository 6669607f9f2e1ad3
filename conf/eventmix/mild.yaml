# Lays another clip over this one and keeps the events of both: for sounds that overlap in deployment.
_target_: ablate.augment.EventMix
ratio_db: [-6, 6]
p: 0.5
