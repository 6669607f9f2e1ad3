# No CutMix.
