# The frequency response is left as it is.
