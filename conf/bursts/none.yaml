# No short sounds are added.
