# Each candidate alone and every pair. For a handful of candidates; beyond that a factorial is cheaper.
_target_: ablate.designs.Pairs
