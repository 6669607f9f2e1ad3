# With site=FOLDER: from the training clips' level to its level, and a little past both.
_target_: ablate.augment.Gain
gain_db: measured
p: 1.0
