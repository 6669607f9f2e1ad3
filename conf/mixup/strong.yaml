# Every weight is as likely: for a model that overfits, with long training.
_target_: ablate.augment.Mixup
alpha: 1.0
p: 0.8
