# The pitch is left as it is.
