# Swaps a stretch for another clip's: for sounds that last the whole clip, or frame targets.
_target_: ablate.augment.CutMix
alpha: 1.0
p: 0.3
