# The level is left as it is.
