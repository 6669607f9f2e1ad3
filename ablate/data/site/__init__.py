"""A site: unlabelled recordings from where a model will listen, measured blind, and the transforms that match it."""
