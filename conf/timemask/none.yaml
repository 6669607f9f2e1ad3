# No time masks.
