"""The reference encoder: a small stack of 1-D convolutions that never sees padding."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ablate.augment.core.batch import take_rows
from ablate.augment.core.parameters import brief, flag, number, whole_number
from ablate.errors import InputError
from ablate.models.windows import repeated, summed, windows

FLAT = 1e-3  # a standardised bin that strays less than this from its mean holds no sound
LEVEL_LIMIT = 30  # far beyond any standardised frame, and short of an overflow
MOST_LAYERS = 200
MOST_WEIGHTS = 500_000_000


class ConvEncoder(nn.Module):
    """Convolution, batch norm and ReLU, once for each of `strides`.

    It reads a clip in two parts: the frames less their mean, which carry over to new voices and microphones,
    and that mean, which keeps level and colour, so that augmenting them still has an effect.

    A bin that is constant throughout a clip, as under a frequency mask, is read as missing: it follows the mean of
    the other bins. Left constant, it would look like a valley in loud frames and a peak in quiet ones.

    Only real frames are computed, so padding costs no time and never enters the batch statistics. Otherwise
    an augmentation that changes lengths would also change how every other clip is normalised.

    Args:
        bins: of the features.
        channels: of every layer.
        strides: one for each layer. Their product is the number of input frames for each output frame.
        kernel: the frames that a filter spans: odd, and no fewer than any stride.
        dropout: the share of each layer's output that is dropped in training.
        loud_mean: whether loud frames weigh more in the clip's mean. Pauses around a sound then hardly move it,
            so a loosely cut clip reads like a tight one.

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
        self,
        bins: int,
        channels: int = 64,
        strides: Sequence[int] = (2, 2, 2),
        kernel: int = 5,
        dropout: float = 0.0,
        loud_mean: bool = False,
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
        self.loud_mean = flag("model.loud_mean", loud_mean)
        self.colour = nn.Linear(bins, channels, bias=False)
        nn.init.zeros_(self.colour.weight)
        self.layers = nn.ModuleList(
            _Layer(channels if index else bins, channels, kernel, stride, dropout)
            for index, stride in enumerate(strides)
        )

    def filters(self) -> list[Tensor]:
        """Return each layer's matrix of filters, which the optimiser moves as a whole."""
        return [layer.get_parameter("filters.weight") for layer in self.layers]

    def forward(self, features: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        counts, (clips, width, _) = lengths.cpu().long().contiguous().numpy(), features.shape
        if counts.shape != (clips,) or counts.min() < 0 or counts.max() > width:  # compiled loops trust them
            raise InputError(f"lengths must give each of the {clips} clips up to {width} frames, not {brief(lengths)}")
        frames = windows(features.flatten(0, 1), counts, counts, room=np.full(clips, width))
        means = _loud_means(frames, counts) if self.loud_mean else summed(frames, counts) / lengths[:, None]
        frames = _with_flat_bins_filled(frames - repeated(means, counts), counts)
        frames, counts = self.layers[0](frames, counts, self.colour(means))
        for layer in self.layers[1:]:
            frames, counts = layer(frames, counts)
        padded = windows(frames, counts, np.full(clips, counts.max())).view(clips, counts.max(), -1)
        return padded, torch.from_numpy(counts).to(lengths.device)


class _Layer(nn.Module):
    """Maps the frames of all clips, end to end as (frames, channels), and their count per clip to the same."""

    def __init__(self, inputs: int, outputs: int, kernel: int, stride: int, dropout: float) -> None:
        super().__init__()
        self.kernel, self.stride, self.dropout = kernel, stride, dropout
        # A product with gathered windows: a convolution library would plan each new input size afresh.
        self.filters = nn.Linear(kernel * inputs, outputs, bias=False)
        self.norm = nn.BatchNorm1d(outputs)

    def forward(self, frames: Tensor, counts: np.ndarray, bias: Tensor | None = None) -> tuple[Tensor, np.ndarray]:
        shortened = -(-counts // self.stride)
        heard = windows(frames, counts, shortened, stride=self.stride, span=self.kernel, lead=self.kernel // 2)
        output = self.filters(heard)
        output = self.norm(output if bias is None else output.add_(repeated(bias, shortened))).relu_()
        output = dropped(output, self.dropout * self.training)
        return output + frames if self.stride == 1 and output.shape == frames.shape else output, shortened


def _loud_means(frames: Tensor, counts: np.ndarray) -> Tensor:
    """Return each clip's mean frame, in which a frame that is a standard deviation louder weighs e times as much."""
    weights = frames.mean(1, keepdim=True).clamp(-LEVEL_LIMIT, LEVEL_LIMIT).exp()
    return summed(frames * weights, counts) / summed(weights, counts)


def _with_flat_bins_filled(frames: Tensor, counts: np.ndarray) -> Tensor:
    """For frames from which their clip's mean was taken."""
    flat = summed(frames.detach().abs(), counts) < FLAT * torch.from_numpy(counts).to(frames.device)[:, None]
    if not flat.any():
        return frames
    flat = take_rows(flat, np.arange(len(counts)).repeat(counts))
    return torch.where(flat, frames.sum(1, keepdim=True) / (~flat).sum(1, keepdim=True).clamp(min=1), frames)


def dropped(frames: Tensor, share: float) -> Tensor:
    """Dropout. On a CPU, torch's generator would take longer than the layer, so it only seeds a quicker one."""
    if not (share and frames.is_cpu):
        return functional.dropout(frames, share) if share else frames
    bits = np.random.SFC64(int(torch.randint(2**62, ()))).random_raw(frames.numel() // 4 + 1).view(np.uint16)
    kept = (bits[: frames.numel()] >= round(share * 2**16)).astype(np.float32)
    return frames * torch.from_numpy(kept).view_as(frames).div_(1 - share)
