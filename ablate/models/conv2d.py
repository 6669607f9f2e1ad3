"""The reference encoder with 2-D convolutions in front, as most models for audio have."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from ablate.augment.core.batch import take_rows
from ablate.augment.core.parameters import whole_number
from ablate.models.conv import ConvEncoder, places, windows

FLAT = 1e-3  # a standardised bin that never strays further from its mean holds no sound
ROUNDED_FRAMES = 64  # the convolution library plans each new size afresh, so it is given few


class Conv2dEncoder(ConvEncoder):
    """`ConvEncoder`, with two 3x3 convolutions over time and frequency in place of its first layer.

    A bin that is constant throughout a clip, as under a frequency mask, is read as missing: it follows the mean of
    the other bins. Left constant, it would look like a valley in loud frames and a peak in quiet ones.

    Args:
        bins, channels, kernel, dropout: as for `ConvEncoder`.
        strides: the first is that of the 2-D convolutions together, and each other one is a 1-D layer's.
        maps: the channels of the 2-D convolutions.

    Example:
        >>> import torch
        >>> from ablate.models import Conv2dEncoder
        >>> frames, lengths = Conv2dEncoder(bins=40, strides=[4, 2])(torch.randn(2, 100, 40), torch.tensor([100, 60]))
        >>> frames.shape, lengths
        (torch.Size([2, 13, 64]), tensor([13, 8]))
    """

    def __init__(
        self,
        bins: int,
        channels: int = 64,
        strides: Sequence[int] = (4, 2, 1),
        kernel: int = 5,
        dropout: float = 0.0,
        maps: int = 8,
    ) -> None:
        super().__init__(bins, channels, strides, kernel, dropout)
        maps = whole_number("model.maps", maps, 1, 512)
        self.layers[0] = _Front(int(bins), maps, int(channels), int(strides[0]), dropout)


class _Front(nn.Module):
    """Takes and gives what a layer of `ConvEncoder` does."""

    def __init__(self, bins: int, maps: int, channels: int, stride: int, dropout: float) -> None:
        super().__init__()
        first, second = (stride, 1) if stride % 2 else (2, stride // 2)
        spans = max(first, 3), max(second | 1, 3)
        self.stride, self.reach = stride, spans[0] // 2 + spans[1] // 2 * first
        # No batch norm between them: on so many numbers it would cost as much as they do.
        self.planes = nn.Sequential(
            nn.Conv2d(1, maps, (spans[0], 3), (first, 2), (0, 1)),
            nn.ReLU(inplace=True),
            nn.Conv2d(maps, maps, (spans[1], 3), (second, 2), (0, 1)),
            nn.ReLU(inplace=True),
        ).to(memory_format=torch.channels_last)
        self.project = nn.Linear(-(-bins // 4) * maps, channels, bias=False)
        self.output = nn.Sequential(nn.BatchNorm1d(channels), nn.ReLU(inplace=True), nn.Dropout(dropout))

    def forward(self, frames: Tensor, counts: np.ndarray, bias: Tensor) -> tuple[Tensor, np.ndarray]:
        # All clips make one picture, with enough zeros around each that none hears another.
        shortened = -(-counts // self.stride)
        slots = shortened + -(-2 * self.reach // self.stride)
        slots[-1] += -slots.sum() % ROUNDED_FRAMES
        clips, times = places(slots * self.stride)
        picture = windows(_with_flat_bins_filled(frames, counts), counts, clips, times[:, None] - self.reach)
        planes = self.planes(picture.view(1, 1, len(picture), -1))
        projected = self.project(planes.permute(0, 2, 3, 1).flatten(2).squeeze(0))
        clips, times = places(shortened)
        real = take_rows(projected, (slots.cumsum() - slots)[clips] + times)
        return self.output(real + take_rows(bias, clips)), shortened


def _with_flat_bins_filled(frames: Tensor, counts: np.ndarray) -> Tensor:
    """For frames from which their clip's mean was taken."""
    flat = torch.stack([clip.amax(0) < FLAT for clip in frames.split(counts.tolist())])
    if not flat.any():
        return frames
    flat = take_rows(flat, places(counts)[0])
    return torch.where(flat, frames.sum(1, keepdim=True) / (~flat).sum(1, keepdim=True).clamp(min=1), frames)
