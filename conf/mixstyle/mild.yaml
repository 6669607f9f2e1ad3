# For clips from several devices: each bin's mean and spread are blended with another clip's.
_target_: ablate.augment.MixStyle
alpha: 0.3
p: 0.4
