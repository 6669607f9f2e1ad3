# No lossy coding.
