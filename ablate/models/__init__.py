"""Encoders: modules that map features to frames, under the head of any task."""

from ablate.models.conv import ConvEncoder

__all__ = ["ConvEncoder"]
