"""Fit a model and score it: with our own loop, a user's function or a user's script."""

from ablate.training.function import Metric

# Part of every run's identity. Raise it with any change, here or in the packages below, that alters a run's result.
VERSION = 3

__all__ = ["VERSION", "Metric"]
