"""Augmented audio for people: a page to listen and look, and copies on disk."""

from ablate.preview.export import export
from ablate.preview.page import write_page

__all__ = ["export", "write_page"]
