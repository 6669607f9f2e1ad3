"""Scores so far in; the next recipes to try, and the best one, out. It serves any training loop."""

from ablate.search.search import PartCost, Search, Trial

__all__ = ["PartCost", "Search", "Trial"]
