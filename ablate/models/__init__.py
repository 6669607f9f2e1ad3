"""Encoders: modules that map features to frames, under the head of any task."""

from ablate.models.conv import ConvEncoder
from ablate.models.conv2d import Conv2dEncoder
from ablate.models.pretrained import PretrainedEncoder

__all__ = ["Conv2dEncoder", "ConvEncoder", "PretrainedEncoder"]
