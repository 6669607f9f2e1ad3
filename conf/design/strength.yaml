# How much of one augmentation to use: noise=white noise.p=0.2,0.5,1 gives a dose-response curve.
_target_: ablate.designs.Strength
