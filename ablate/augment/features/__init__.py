"""The front end that turns audio into features, and the augmentations of those features."""

from ablate.augment.features.preprocessing import (
    POWER_FLOOR,
    SETTINGS,
    LogMel,
    Normalize,
    Standardize,
    import_torchaudio,
)

__all__ = ["POWER_FLOOR", "SETTINGS", "LogMel", "Normalize", "Standardize", "import_torchaudio"]
