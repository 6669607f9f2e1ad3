# The tempo is left as it is.
