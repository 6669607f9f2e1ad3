"""Small operations on rows of audio that the waveform transforms share."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ablate.augment.core.batch import Batch, beside

# A numpy array or a tensor, as `quick_views` gives them. A function that takes one kind returns that kind.
Samples = Any


def on_host(values: Samples) -> np.ndarray:
    """On a GPU this waits for the device, so call it once for a batch and never for each example."""
    return values if isinstance(values, np.ndarray) else values.detach().float().cpu().numpy()


def quick_views(*tensors: Tensor) -> list[Samples]:
    """Numpy views, whose slices cost a tenth of a tensor's; or the tensors, on a GPU or where gradients must flow."""
    for tensor in tensors:
        if tensor.requires_grad or not tensor.is_cpu:
            return list(tensors)
    return [tensor.numpy() for tensor in tensors]


def to_tensor(samples: Samples) -> Tensor:
    return torch.from_numpy(samples) if isinstance(samples, np.ndarray) else samples


def alike(like: Samples, values: np.ndarray) -> Samples:
    """Floats in the kind and precision of `like`, and on its device."""
    return values.astype(like.dtype, copy=False) if isinstance(like, np.ndarray) else beside(like, values)


def unpadded(rows: Samples, sizes: np.ndarray) -> list[Samples]:
    """Each row without its padding."""
    return [rows[row, :size] for row, size in enumerate(sizes.tolist())]


def padded(clips: Iterable[np.ndarray], count: int, width: int) -> np.ndarray:
    """So many clips as zero-padded rows."""
    rows = np.empty((count, width), dtype=np.float32)
    for row, clip in zip(rows, clips, strict=True):
        row[: len(clip)], row[len(clip) :] = clip, 0
    return rows


def empty_rows(like: Samples, width: int) -> Samples:
    """On the CPU the memory is numpy's, which asks for huge pages: touching small ones costs more than a copy."""
    if isinstance(like, np.ndarray):
        return np.empty((len(like), width), dtype=np.float32)
    if like.is_cpu:
        return torch.from_numpy(np.empty((len(like), width), dtype=np.float32))
    return like.new_empty((len(like), width))


def norms(rows: Samples, sizes: np.ndarray) -> Samples:
    """The root of each zero-padded row's energy. No gradient flows through it."""
    if isinstance(rows, np.ndarray):  # without the padding, whose width would change how the sum is rounded
        return np.sqrt(np.array([clip.dot(clip) for clip in unpadded(rows, sizes)], dtype=rows.dtype))
    return torch.linalg.vector_norm(rows.detach(), dim=1)


def sounding(batch: Batch) -> np.ndarray:
    """False for each example that is digital silence in all of its channels."""
    (rows,) = quick_views(batch.data.float())
    if not batch.channel_axis:
        return on_host(norms(rows, batch.sizes)) > 0
    rows = rows.reshape(len(batch) * batch.channels, batch.width)
    return on_host(norms(rows, batch.sizes.repeat(batch.channels))).reshape(-1, batch.channels).sum(axis=1) > 0


def joint_norm(channels: Sequence[np.ndarray]) -> float:
    """The root of the energy in all the channels of one clip."""
    return math.sqrt(sum([channel.dot(channel) for channel in channels]))


def scaled_lengths(lengths: np.ndarray, ratios: np.ndarray) -> np.ndarray:
    return np.maximum(np.rint(lengths * ratios), 1).astype(np.int64)
