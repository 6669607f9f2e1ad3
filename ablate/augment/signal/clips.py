"""Small operations on rows of audio that the waveform transforms share."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ablate.augment.core.batch import Batch


def on_host(values: Tensor) -> np.ndarray:
    """On a GPU this waits for the device, so call it once for a batch and never for each example."""
    return values.detach().float().cpu().numpy()


def clips_of(batch: Batch) -> list[Tensor]:
    """Each example without its padding."""
    return [row[:size] for row, size in zip(batch.data.unbind(), batch.lengths.tolist(), strict=True)]


def quick_views(*tensors: Tensor) -> list[Any]:
    """Numpy views, whose slices cost a tenth of a tensor's; or the tensors, on a GPU or where gradients must flow."""
    if all(tensor.is_cpu and not tensor.requires_grad for tensor in tensors):
        return [tensor.numpy() for tensor in tensors]
    return list(tensors)


def empty_rows(like: Tensor, width: int) -> Tensor:
    """On the CPU the memory is numpy's, which asks for huge pages: touching small ones costs more than a copy."""
    if like.is_cpu:
        return torch.from_numpy(np.empty((len(like), width), dtype=np.float32))
    return like.new_empty((len(like), width))


def collect(clips: Iterable[Tensor], like: Tensor, width: int) -> Tensor:
    """The clips as zero-padded rows."""
    rows = empty_rows(like, width)
    for row, clip in enumerate(clips):
        target, samples = quick_views(rows, clip)
        target[row, : len(samples)] = samples
        target[row, len(samples) :] = 0
    return rows


def level_ratio(target: Tensor, rows: Tensor) -> Tensor:
    """The gain, as (batch, 1), that gives each row the energy of `target`'s. It is finite for a silent row too."""
    wanted, present = (torch.linalg.vector_norm(data.detach(), dim=1, keepdim=True) for data in (target, rows))
    return wanted / present.clamp_min(1e-20)


def scaled_lengths(lengths: np.ndarray, ratios: np.ndarray) -> np.ndarray:
    return np.maximum(np.rint(lengths * ratios), 1).astype(np.int64)
