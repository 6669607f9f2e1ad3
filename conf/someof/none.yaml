# No choice of several transforms.
