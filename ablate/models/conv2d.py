"""The reference encoder with 2-D convolutions in front, as most models for audio have."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from ablate.augment.core.parameters import whole_number
from ablate.augment.signal.kernels import compiled
from ablate.models.conv import ConvEncoder, dropped
from ablate.models.windows import is_compiled_for, repeated, windows

COMPILED_MAPS = 8
ROUNDED_FRAMES = 64  # the convolution library plans each new size afresh, so it is given few


class Conv2dEncoder(ConvEncoder):
    """`ConvEncoder`, with two 3x3 convolutions over time and frequency in place of its first layer.

    Args:
        bins, channels, kernel, dropout, loud_mean: as for `ConvEncoder`.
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
        loud_mean: bool = False,
    ) -> None:
        super().__init__(bins, channels, strides, kernel, dropout, loud_mean)
        maps = whole_number("model.maps", maps, 1, 512)
        self.layers[0] = _Front(int(bins), maps, int(channels), int(strides[0]), dropout)


class _Front(nn.Module):
    """Takes and gives what a layer of `ConvEncoder` does."""

    def __init__(self, bins: int, maps: int, channels: int, stride: int, dropout: float) -> None:
        super().__init__()
        first, second = (stride, 1) if stride % 2 else (2, stride // 2)
        spans = max(first, 3), max(second | 1, 3)
        self.stride, self.reach, self.dropout = stride, spans[0] // 2 + spans[1] // 2 * first, dropout
        # No batch norm between them: on so many numbers it would cost as much as they do.
        self.planes = nn.Sequential(
            nn.Conv2d(1, maps, (spans[0], 3), (first, 2), (0, 1)),
            nn.ReLU(inplace=True),
            nn.Conv2d(maps, maps, (spans[1], 3), (second, 2), (0, 1)),
            nn.ReLU(inplace=True),
        ).to(memory_format=torch.channels_last)
        self.filters = nn.Linear(-(-bins // 4) * maps, channels, bias=False)
        self.output = nn.Sequential(nn.BatchNorm1d(channels), nn.ReLU(inplace=True))

    def forward(self, frames: Tensor, counts: np.ndarray, bias: Tensor) -> tuple[Tensor, np.ndarray]:
        # All clips make one picture, with enough zeros around each that none hears another.
        shortened = -(-counts // self.stride)
        slots = shortened + -(-2 * self.reach // self.stride)
        slots[-1] += -slots.sum() % ROUNDED_FRAMES
        picture = windows(frames, counts, slots * self.stride, lead=self.reach)
        planes = self._convolved(picture)
        slots[-1] -= slots.sum() - len(planes)
        output = self.filters(windows(planes, shortened, shortened, room=slots)).add_(repeated(bias, shortened))
        return dropped(self.output(output), self.dropout * self.training), shortened

    def _convolved(self, picture: Tensor) -> Tensor:
        """Return (frames, bins * maps)."""
        first, second = (layer for layer in self.planes if isinstance(layer, nn.Conv2d))
        has_usual_shape = second.weight.shape == (COMPILED_MAPS, COMPILED_MAPS, 3, 3) and first.kernel_size == (3, 3)
        if has_usual_shape and is_compiled_for(picture) and not picture.requires_grad:
            pairs = first.parameters(), second.parameters()
            filters = (torch.cat([weight.permute(2, 3, 1, 0).flatten(), bias]) for weight, bias in pairs)
            return _Planes.apply(picture.numpy(), self.stride, first.stride[0], *filters)
        return self.planes(picture.view(1, 1, len(picture), -1)).permute(0, 2, 3, 1).flatten(2).squeeze(0)


class _Planes(torch.autograd.Function):
    """`_Front.planes` in a compiled loop. With so few maps, torch's convolutions take three times as long."""

    @staticmethod
    def forward(context: Any, picture: np.ndarray, stride: int, step: int, first: Tensor, second: Tensor) -> Tensor:
        out = torch.empty((len(picture) - 2 * step - 3) // stride + 1, -(-picture.shape[1] // 4) * COMPILED_MAPS)
        context.given = picture, stride, step, first.numpy()
        context.save_for_backward(second, out)
        compiled("planes").forward(*context.given, second.numpy(), out.numpy())
        return out

    @staticmethod
    @once_differentiable
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        second, out = context.saved_tensors
        turned = second[:-COMPILED_MAPS].view(9, COMPILED_MAPS, -1).mT.flatten()
        of_filters = torch.zeros(len(context.given[-1])), torch.zeros_like(second)
        arrays = (each.numpy(force=True) for each in (turned, out, gradient.contiguous(), *of_filters))
        compiled("planes").backward(*context.given, *arrays)
        return None, None, None, *of_filters
