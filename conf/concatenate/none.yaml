# Clips are not joined.
