# No mixup.
