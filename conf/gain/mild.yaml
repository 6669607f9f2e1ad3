# For other microphones and distances: 0.7 to 1.4 times the level, never clipping. Normalising each clip undoes it.
_target_: ablate.augment.Gain
gain_db: [-3.09, 2.92]
p: 1.0
