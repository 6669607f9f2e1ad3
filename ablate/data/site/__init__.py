"""A site: unlabelled recordings from where a model will listen, measured blind, and the transforms that match it."""

VERSION = 4  # of the cached measurements: raise it when an estimate changes
