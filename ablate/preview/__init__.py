"""Augmented audio for people: a page to listen and look, and copies on disk."""

from ablate.preview.export import export as export
from ablate.preview.page import write_page as write_page

__all__: list[str] = []  # users reach both through commands
