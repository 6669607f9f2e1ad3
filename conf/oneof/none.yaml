# No choice between transforms.
