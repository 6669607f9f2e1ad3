"""PaddleSpeech's SpecAugment functions and augmentation configs, translated to our transforms.

Masks are placed as PaddleSpeech places them. Both warp modes give our bicubic warp, which passes gradients.
"""

import os
from typing import Any

import numpy as np

from ablate.augment.adapters.paddlespeech import translators
from ablate.augment.adapters.paddlespeech.translators import Steps
from ablate.augment.core.transform import from_config
from ablate.augment.pipelines.compose import Compose
from ablate.errors import InputError


def time_warp(x: Any, max_time_warp: int = 80, inplace: bool = False, mode: str = "PIL") -> Any:
    """`TimeWarp` on one spectrogram of (frames, bins), with PaddleSpeech's arguments."""
    return _call(translators.time_warp(max_time_warp, mode=mode), x, inplace)


def freq_mask(x: Any, F: int = 30, n_mask: int = 2, replace_with_zero: bool = True, inplace: bool = False) -> Any:
    """`FreqMask` on one spectrogram: `n_mask` bands, each of fewer than `F` bins."""
    return _call(translators.freq_mask(F, n_mask, replace_with_zero), x, inplace)


def time_mask(spec: Any, T: int = 40, n_mask: int = 2, replace_with_zero: bool = True, inplace: bool = False) -> Any:
    """`TimeMask` on one spectrogram: `n_mask` runs, each of fewer than `T` frames."""
    return _call(translators.time_mask(T, n_mask, replace_with_zero), spec, inplace)


def spec_augment(
    x: Any,
    resize_mode: str = "PIL",
    max_time_warp: int = 80,
    max_freq_width: int = 27,
    n_freq_mask: int = 2,
    max_time_width: int = 100,
    n_time_mask: int = 2,
    inplace: bool = True,
    replace_with_zero: bool = True,
) -> Any:
    """`SpecAugment` on one spectrogram. Like PaddleSpeech's, it writes into `x` unless `inplace` is false."""
    masks = (max_freq_width, n_freq_mask, max_time_width, n_time_mask)
    return _call(translators.spec_augment(resize_mode, max_time_warp, *masks, inplace, replace_with_zero), x, inplace)


def load(path: str | os.PathLike[str]) -> Compose:
    """Read a preprocess.yaml, an augmentation.json, or a wav2vec2 config with `spec_augment:` or `audio_augment:`."""
    return Compose.load(path)


def _call(steps: Steps, x: Any, inplace: bool) -> Any:
    if np.ndim(x) != 2:
        raise InputError(f"expected one spectrogram as (frames, bins), not shape {tuple(np.shape(x))}")
    return from_config(steps[0])(x, inplace=inplace)
