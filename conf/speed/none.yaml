# The speed is left as it is.
