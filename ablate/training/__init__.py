"""Fit a model and score it: with our own loop, a user's function or a user's script."""

from typing import TYPE_CHECKING

from ablate.exports import lazy_exports

if TYPE_CHECKING:
    from ablate.training.function import Metric
else:
    __getattr__, __dir__ = lazy_exports(__name__)

# Part of every run's identity. Raise it with any change, here or in the packages below, that alters a run's result.
VERSION = 5

__all__ = ["VERSION", "Metric"]
