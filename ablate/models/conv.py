"""The reference encoder: a small stack of 1-D convolutions that never sees padding."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ablate.augment.core.batch import take_rows
from ablate.augment.core.parameters import number, whole_number
from ablate.errors import InputError

MOST_LAYERS = 200
MOST_WEIGHTS = 500_000_000


class ConvEncoder(nn.Module):
    """Convolution, batch norm and ReLU, once for each of `strides`.

    It reads a clip in two parts: the frames less their mean, which carry over to new voices and microphones,
    and that mean, which keeps level and colour, so that augmenting them still has an effect.

    Only real frames are computed, so padding costs no time and never enters the batch statistics. Otherwise
    an augmentation that changes lengths would also change how every other clip is normalised.

    Args:
        bins: of the features.
        channels: of every layer.
        strides: one for each layer. Their product is the number of input frames for each output frame.
        kernel: the frames that a filter spans: odd, and no fewer than any stride.
        dropout: the share of each layer's output that is dropped in training.

    Example:
        >>> import torch
        >>> from ablate.models import ConvEncoder
        >>> encoder = ConvEncoder(bins=40, channels=16, strides=[2, 2])
        >>> frames, lengths = encoder(torch.randn(2, 100, 40), torch.tensor([100, 60]))
        >>> frames.shape, lengths
        (torch.Size([2, 25, 16]), tensor([25, 15]))
    """

    ignores_padding = True  # so clips of different lengths can be scored in one batch

    def __init__(
        self, bins: int, channels: int = 64, strides: Sequence[int] = (2, 2, 2), kernel: int = 5, dropout: float = 0.0
    ) -> None:
        super().__init__()
        bins = whole_number("features.bins", bins, 1, 65_536)
        channels = whole_number("model.channels", channels, 1, 65_536)
        kernel = whole_number("model.kernel", kernel, 1, 1001)
        if kernel % 2 == 0:
            raise InputError(f"model.kernel must be odd, so that it has a centre, not {kernel}")
        if not isinstance(strides, Sequence) or not strides:
            raise InputError(f"model.strides must list one stride per layer, as in [2,2,1], not {strides!r}")
        if len(strides) > MOST_LAYERS:
            raise InputError(f"model.strides lists {len(strides):,} layers, and the limit is {MOST_LAYERS}")
        if (weights := kernel * channels * (bins + channels * (len(strides) - 1))) > MOST_WEIGHTS:
            raise InputError(
                f"model.channels, model.kernel and model.strides make {weights:,} weights, "
                f"and the limit is {MOST_WEIGHTS:,}"
            )
        strides = [whole_number("each of model.strides", stride, 1, kernel) for stride in strides]
        dropout = number("model.dropout", dropout, 0, 0.9)
        self.colour = nn.Linear(bins, channels, bias=False)
        nn.init.zeros_(self.colour.weight)
        self.layers = nn.ModuleList(
            _Layer(channels if index else bins, channels, kernel, stride, dropout)
            for index, stride in enumerate(strides)
        )

    def forward(self, features: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        counts = lengths.cpu().numpy()
        clips, times = places(counts)
        frames = take_rows(features.flatten(0, 1), clips * features.shape[1] + times)
        means = torch.segment_reduce(frames, "mean", lengths=lengths, unsafe=True)
        frames, counts = self.layers[0](frames - take_rows(means, clips), counts, self.colour(means))
        for layer in self.layers[1:]:
            frames, counts = layer(frames, counts)
        padded = windows(frames, counts, np.arange(len(counts)), np.arange(counts.max())[None])
        return padded, torch.from_numpy(counts).to(lengths.device)


class _Layer(nn.Module):
    """Maps the frames of all clips, end to end as (frames, channels), and their count per clip to the same."""

    def __init__(self, inputs: int, outputs: int, kernel: int, stride: int, dropout: float) -> None:
        super().__init__()
        self.stride, self.dropout = stride, dropout
        self.taps = np.arange(kernel) - kernel // 2
        # A product with gathered windows: a convolution library would plan each new input size afresh.
        self.filters = nn.Linear(kernel * inputs, outputs, bias=False)
        self.norm = nn.BatchNorm1d(outputs)

    def forward(self, frames: Tensor, counts: np.ndarray, bias: Tensor | None = None) -> tuple[Tensor, np.ndarray]:
        shortened = -(-counts // self.stride)
        clips, times = places(shortened)
        output = self.filters(windows(frames, counts, clips, times[:, None] * self.stride + self.taps).flatten(1))
        output = self.norm(output if bias is None else output + take_rows(bias, clips)).relu_()
        if self.training and self.dropout:
            # Several times faster than nn.Dropout on a CPU.
            output = output * torch.rand_like(output).ge_(self.dropout).div_(1 - self.dropout)
        return output + frames if self.stride == 1 and output.shape == frames.shape else output, shortened


def places(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's clip, and its time within that clip."""
    clips = np.repeat(np.arange(len(counts)), counts)
    return clips, np.arange(len(clips)) - (counts.cumsum() - counts)[clips]


def windows(frames: Tensor, counts: np.ndarray, clips: np.ndarray, times: np.ndarray) -> Tensor:
    """For each of `clips`, its frames at a row of `times`, with zeros for the times that lie outside it."""
    inside = (times >= 0) & (times < counts[clips, None])
    rows = np.where(inside, (counts.cumsum() - counts)[clips, None] + times, len(frames))
    return take_rows(functional.pad(frames, (0, 0, 0, 1)), rows.ravel()).view(*rows.shape, -1)
