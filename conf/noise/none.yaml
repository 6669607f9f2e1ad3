# No noise is added.
