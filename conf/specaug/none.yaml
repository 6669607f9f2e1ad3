# No SpecAugment.
