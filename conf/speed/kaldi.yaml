# The usual choice for speech: Kaldi's three speeds. A third of the clips stay as they are.
_target_: ablate.augment.Speed
factor: 0.9|1.0|1.1
p: 1.0
