"""Bare arrays, tensors and lists of clips: into a Batch, and back into the kind that was given."""

import warnings
from typing import Any

import numpy as np
from torch import Tensor

from ablate.augment.core.batch import (
    HIGHEST_RATE,
    LAYOUTS,
    Batch,
    Domain,
    as_tensor,
    host_array,
    pad,
    unlabelled,
    warn_if_time_is_last,
)
from ablate.errors import InputError, InputTypeError

ARRAYS = (np.ndarray, Tensor)
FAR_PAST_FULL_SCALE = 100


def to_batch(x: Any, sample_rate: float, domain: Domain, time_axis: int | None, taker: str) -> Batch:
    """`taker` is the name of the transform, for errors."""
    is_list = isinstance(x, list) and len(x) > 0
    if not (all(isinstance(clip, ARRAYS) for clip in x) if is_list else isinstance(x, ARRAYS)):
        raise InputTypeError(f"{taker} takes a Batch, a numpy array, a tensor, or a list of arrays or tensors")
    axes = 1 if domain == "waveform" else 2
    if time_axis is not None and domain == "features":
        x = [_swapped(clip, time_axis) for clip in x] if is_list else _swapped(x, time_axis)
    data, lengths = pad(x) if is_list else (as_tensor(x[None] if x.ndim == axes else x), None)
    if data.ndim != axes + 1:
        raise InputError(f"{taker} expects {LAYOUTS[domain]}, not shape {tuple(data.shape)}")
    if time_axis is None and domain == "features" and (lengths is None or len(set(lengths)) == 1):
        warn_if_time_is_last(data.shape)
    return Batch(data, sample_rate, lengths) if is_list else unlabelled(data, sample_rate)


def from_batch(out: Batch, x: Any, is_one_clip: bool, time_axis: int | None, inplace: bool) -> Any:
    if time_axis is not None and out.domain == "waveform":
        raise InputError("time_axis is for features: in audio, time is always the last axis")
    if not isinstance(x, list):
        return like(x, out.data, inplace, time_axis, 0 if is_one_clip else None)
    clips = zip(x, out.data, out.sizes.tolist(), strict=True)
    return [like(old, new[:size].to(as_tensor(old).dtype), inplace, time_axis) for old, new, size in clips]


def like(given: Any, data: Tensor, inplace: bool, time_axis: int | None = None, row: int | None = None) -> Any:
    """`data`, or one row of it, as an array if `given` is one. With `inplace` it is written into `given` if it fits."""
    result = data if isinstance(given, Tensor) else data.numpy()
    if row is not None:
        result = result[row]
    if time_axis is not None:
        result = _swapped(result, time_axis)
        result = result.contiguous() if isinstance(result, Tensor) else np.ascontiguousarray(result)
    if not inplace or given.shape != result.shape:
        return result
    given[...] = result
    return given


def is_plain_clip(x: Any, sample_rate: Any) -> bool:
    """One float32 array of samples, as (samples,) or (1, samples), at a usable rate: what a `Dataset` usually has."""
    is_clip = type(x) is np.ndarray and x.dtype == np.float32 and 0 < x.ndim <= 2 and 0 < x.size == x.shape[-1]
    return is_clip and type(sample_rate) is int and 0 < sample_rate <= HIGHEST_RATE


def warn_if_past_full_scale(batch: Batch, taker: str) -> None:
    """Only on the CPU: on another device, a look at the samples would wait for it."""
    array = host_array(batch.data)
    if array is not None and (peak := np.abs(array).max(initial=0)) > FAR_PAST_FULL_SCALE:
        message = f"{taker} expects audio from -1 to 1, but it reaches {peak:.0f}: divide 16-bit samples by 32768"
        warnings.warn(message, stacklevel=2)


def _swapped(features: Any, time_axis: int) -> Any:
    """From the caller's order of frames and bins to ours, or back."""
    if features.ndim < 2 or time_axis in (-2, features.ndim - 2):
        return features
    if time_axis not in (-1, features.ndim - 1):
        raise InputError(f"time_axis={time_axis} must be one of the last two axes of shape {tuple(features.shape)}")
    return features.swapaxes(-1, -2)
