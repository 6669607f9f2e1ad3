# The frequencies of the features stay in place.
