"""Overrides, mappings and Hydra's YAML in; a typed, frozen spec out. No other package sees Hydra or OmegaConf.

The way is `call` (Python arguments to overrides), `overrides`, `composer` (Hydra), `reading`, `spec`.
"""
