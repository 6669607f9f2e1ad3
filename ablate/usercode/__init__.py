"""The user's own classes and functions: find them, tell when they have changed, and get them to workers."""
