"""Windows of frames, from clips that lie end to end. A convolution is then one matrix product, on no padding."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional

from ablate.augment.core.batch import beside, take_rows
from ablate.augment.signal.kernels import compiled


def windows(
    frames: Tensor,
    counts: np.ndarray,
    wanted: np.ndarray,
    *,
    stride: int = 1,
    span: int = 1,
    lead: int = 0,
    room: np.ndarray | None = None,
) -> Tensor:
    """Return (windows, span * channels), with zeros for what lies outside a window's clip.

    Args:
        frames: (frames, channels).
        counts: each clip's frames.
        wanted: each clip's windows.
        stride, span, lead: a clip's window `i` is `span` frames from its frame `i * stride - lead` on.
        room: the rows that each clip takes up, if it is followed by others than its own.
    """
    room = counts if room is None else room
    layout = room.cumsum() - room, counts, wanted, stride, span, lead
    if is_compiled_for(frames):  # working out the rows below costs more than copying them
        return (_Copied.apply if frames.requires_grad else _copied)(frames, layout)
    clips = np.repeat(np.arange(len(counts)), wanted)[:, None]
    times = (np.arange(len(clips))[:, None] - (wanted.cumsum() - wanted)[clips]) * stride - lead + np.arange(span)
    rows = np.where((times >= 0) & (times < counts[clips]), layout[0][clips] + times, len(frames))
    return take_rows(functional.pad(frames, (0, 0, 0, 1)), rows.ravel()).view(len(rows), -1)


def repeated(rows: Tensor, counts: np.ndarray) -> Tensor:
    """Each clip's row, once for each of its frames."""
    return windows(rows, np.ones_like(counts), counts, stride=0)


def summed(frames: Tensor, counts: np.ndarray) -> Tensor:
    """The sum of each clip's frames."""
    if not is_compiled_for(frames) or frames.requires_grad:
        return torch.segment_reduce(frames, "sum", lengths=beside(frames, counts), unsafe=True)
    layout = np.arange(len(counts)), np.ones_like(counts), counts, 0, 1, 0
    return _added_back(frames, layout, (len(counts), frames.shape[1]))


def is_compiled_for(frames: Tensor) -> bool:
    return frames.is_cpu and frames.dtype == torch.float32


def _copied(frames: Tensor, layout: Any) -> Tensor:
    _, _, wanted, _, span, _ = layout
    out = np.empty((wanted.sum(), span * frames.shape[1]), np.float32)
    compiled("framing").exchange(frames.contiguous().numpy(), out, *layout, False)
    return torch.from_numpy(out)


def _added_back(windows: Tensor, layout: Any, shape: tuple[int, ...]) -> Tensor:
    out = np.zeros(shape, np.float32)
    compiled("framing").exchange(out, windows.contiguous().numpy(), *layout, True)
    return torch.from_numpy(out)


class _Copied(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, frames: Tensor, layout: Any) -> Tensor:
        context.shape, context.layout = frames.shape, layout
        return _copied(frames, layout)

    @staticmethod
    @once_differentiable
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return _added_back(gradient, context.layout, context.shape), None
