"""Batched audio augmentation for PyTorch, with a draw per example that can be read and replayed."""

from ablate.augment.batch import Batch, Draws, Event
from ablate.augment.parameters import Choice, Parameter, parameter
from ablate.augment.randomness import Random
from ablate.augment.transform import Stage, Transform, from_config, in_default_order

__all__ = [
    "Batch",
    "Choice",
    "Draws",
    "Event",
    "Parameter",
    "Random",
    "Stage",
    "Transform",
    "from_config",
    "in_default_order",
    "parameter",
]
