# Clips are not moved in time.
