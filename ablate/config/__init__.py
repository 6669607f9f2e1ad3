"""Overrides, mappings and Hydra's YAML in; a typed, frozen spec out. No other package sees Hydra or OmegaConf.

The way is `python_call` (Python arguments to overrides), `call`, `overrides`, `composer` (Hydra), `reading`, `spec`.
"""
