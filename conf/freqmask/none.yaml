# No frequency masks.
