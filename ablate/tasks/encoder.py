"""The encoder's earlier import path, which users' code and stored configs may name."""

from ablate.models import ConvEncoder

__all__ = ["ConvEncoder"]
