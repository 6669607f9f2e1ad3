"""Bare arrays, tensors and lists of clips: into a Batch, and back into the kind that was given."""

import warnings
from typing import Any, Literal, NamedTuple

import numpy as np
from torch import Tensor

from ablate.augment.core import shapes
from ablate.augment.core.batch import HIGHEST_RATE, Batch, as_samples, host_array, pad, unlabelled
from ablate.augment.core.shapes import AXES, LAYOUTS, Domain
from ablate.errors import InputError, InputTypeError

ARRAYS = (np.ndarray, Tensor)
FAR_PAST_FULL_SCALE = 100
ChannelAxis = int | Literal["auto"] | None


class Layout(NamedTuple):
    """How the caller's input is arranged, and so how the result goes back."""

    is_list: bool  # of clips
    is_one_clip: bool
    channels: Literal["first", "last"] | None
    time_axis: int | None


def layout_of(x: Any, domain: Domain, time_axis: int | None, channel_axis: ChannelAxis, taker: str) -> Layout:
    """`taker` is the name of the transform, for errors."""
    rank = _rank(x)
    if rank is None:
        raise InputTypeError(f"{taker} takes a Batch, a numpy array, a tensor, a list of floats, or a list of clips")
    is_named = channel_axis not in (None, "auto")
    # A list of arrays holds clips, whose channels must be named: stereo and features look alike.
    has_channels = is_named or (channel_axis == "auto" and rank == AXES[domain] + 2 and not isinstance(x, list))
    clip_rank = AXES[domain] + has_channels
    if rank not in (clip_rank, clip_rank + 1):
        advice = ". For clips with channels, pass channel_axis=0 or -1" if isinstance(x, list) else ""
        found = f"a list with {rank} axes" if isinstance(x, list) else f"shape {tuple(x.shape)}"
        wanted = f"{clip_rank} or {clip_rank + 1} axes with a channel_axis" if is_named else LAYOUTS[domain]
        raise InputError(f"{taker} expects {wanted}, not {found}{advice}")
    is_list = isinstance(x, list) and rank > clip_rank
    axes = clip_rank if is_list else rank
    if not is_named or channel_axis in (-clip_rank, axes - clip_rank):
        return Layout(is_list, rank == clip_rank, "first" if has_channels else None, time_axis)
    if channel_axis not in (-1, axes - 1):
        raise InputError(f"channel_axis must be {axes - clip_rank} or -1 for {axes} axes, not {channel_axis!r}")
    return Layout(is_list, rank == clip_rank, "last", time_axis)


def to_batch(x: Any, sample_rate: float, domain: Domain, layout: Layout) -> Batch:
    if layout.is_list:
        data, lengths = pad([_in_our_order(clip, domain, layout) for clip in x], 0 if layout.channels else None)
    else:
        data, lengths = _in_our_order(x, domain, layout), None
    if domain == "waveform":
        shapes.refuse_channels_last(data.shape)
    elif layout.time_axis is None and (lengths is None or len(set(lengths)) == 1):
        shapes.warn_if_time_is_last(data.shape)
    return unlabelled(data, sample_rate, lengths, 1 if layout.channels else None)


def from_batch(out: Batch, x: Any, layout: Layout, inplace: bool) -> Any:
    if layout.time_axis is not None and out.domain == "waveform":
        raise InputError("time_axis is for features: in audio, time is always the last axis")
    if not layout.is_list:
        return like(x, _in_their_order(out.data, out.domain, layout), inplace, 0 if layout.is_one_clip else None)
    clips = [_in_their_order(out.unpadded(row), out.domain, layout) for row in range(len(out))]
    clips = [new if isinstance(old, list) else new.to(as_samples(old).dtype) for old, new in zip(x, clips, strict=True)]
    return [like(old, new, inplace) for old, new in zip(x, clips, strict=True)]


def like(given: Any, data: Tensor, inplace: bool, row: int | None = None) -> Any:
    """`data`, or one row of it, as the kind that `given` is. With `inplace` it is written into `given` if it fits."""
    result: Any = data if isinstance(given, Tensor) else data.numpy()
    result = result if row is None else result[row]
    is_written = inplace and np.shape(given) == result.shape
    result = result.tolist() if isinstance(given, list) else result
    if is_written:
        given[:] = result
    return given if is_written else result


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


def _rank(x: Any) -> int | None:
    """Return the axes of an array, or of lists within lists by their first items. None stands for anything else."""
    if isinstance(x, ARRAYS):
        return x.ndim
    if not isinstance(x, list) or not x:
        return None
    inner = 0 if isinstance(x[0], float | int | np.number) else _rank(x[0])
    return None if inner is None else inner + 1


def _in_our_order(given: Any, domain: Domain, layout: Layout) -> Tensor:
    if layout.is_one_clip:
        given = [given] if isinstance(given, list) else given[None]
    data = as_samples(given)
    data = data.movedim(-1, -AXES[domain] - 1) if layout.channels == "last" else data
    return data if layout.time_axis is None or domain == "waveform" else _swapped(data, layout)


def _in_their_order(data: Tensor, domain: Domain, layout: Layout) -> Tensor:
    if layout.time_axis is None and layout.channels != "last":
        return data
    data = data if layout.time_axis is None else _swapped(data, layout)
    return (data.movedim(-AXES[domain] - 1, -1) if layout.channels == "last" else data).contiguous()


def _swapped(features: Tensor, layout: Layout) -> Tensor:
    """From the caller's order of frames and bins to ours, or back."""
    shape = tuple(features.shape[layout.is_one_clip :])
    if layout.time_axis in (-2, len(shape) - 2):
        return features
    if layout.time_axis not in (-1, len(shape) - 1):
        raise InputError(f"time_axis={layout.time_axis} must be one of the last two axes of shape {shape}")
    return features.swapaxes(-1, -2)
