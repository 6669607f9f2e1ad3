"""Encoders: modules that map features to frames, under the head of any task; and whole checkpoints, to probe."""

from typing import TYPE_CHECKING

from ablate.exports import lazy_exports

if TYPE_CHECKING:
    from ablate.models.checkpoint import Checkpoint as Checkpoint
    from ablate.models.conv import ConvEncoder
    from ablate.models.conv2d import Conv2dEncoder
    from ablate.models.huggingface import HuggingFacePredictor
    from ablate.models.pretrained import PretrainedEncoder
    from ablate.models.pretrained import fine_tuning as fine_tuning
else:
    __getattr__, __dir__ = lazy_exports(__name__)

__all__ = ["Conv2dEncoder", "ConvEncoder", "HuggingFacePredictor", "PretrainedEncoder"]
