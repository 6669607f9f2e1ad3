# Most mixes stay close to one clip: a safe start for classification. Not for speech recognition.
_target_: ablate.augment.Mixup
alpha: 0.2
p: 0.5
