"""Words, mappings and Hydra's YAML in; a typed, frozen spec out. No other package sees Hydra or OmegaConf.

The way is `call` (Python arguments to words), `words`, `composer` (Hydra), `reading`, `spec`.
"""
