# No peak is cut off.
