# No room is added.
