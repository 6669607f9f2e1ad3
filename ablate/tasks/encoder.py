"""The reference encoder: a small stack of 1-D convolutions that never sees padding."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ablate.augment.parameters import number, whole_number

# Convolution libraries plan each new input size afresh, which costs more than a few frames of zeros.
_SIZE_STEP = 32


class ConvEncoder(nn.Module):
    """Convolution, batch norm and ReLU, once for each of `strides`.

    It reads each frame twice: as it is, and less the clip's mean frame. The second view carries over to new
    voices and microphones, and the first keeps level and colour, so that augmenting them still has an effect.

    Clips are laid end to end, so padding costs no time and never enters the batch statistics. Otherwise
    an augmentation that changes lengths would also change how every other clip is normalised.
    """

    def __init__(
        self,
        bins: int,
        channels: int = 64,
        strides: Sequence[int] = (2, 2, 2, 1),
        kernel: int = 5,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        channels, kernel = whole_number("model.channels", channels, 1), whole_number("model.kernel", kernel, 1)
        if kernel % 2 == 0:
            raise ValueError(f"model.kernel must be odd, so that it has a centre, not {kernel}")
        if not isinstance(strides, Sequence) or not strides:
            raise ValueError(f"model.strides must list one stride per layer, as in [2,2,1], not {strides!r}")
        strides = [whole_number("each of model.strides", stride, 1, kernel) for stride in strides]
        dropout = number("model.dropout", dropout, 0, 0.9)
        self.layers = nn.ModuleList(
            _Layer(channels if index else 2 * bins, channels, kernel, stride, dropout)
            for index, stride in enumerate(strides)
        )

    def forward(self, features: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        counts = lengths.cpu()
        rows = _places(counts, torch.full_like(counts, features.shape[1])).to(features.device)
        frames = _with_centred(features.flatten(0, 1).index_select(0, rows), counts.to(features.device))
        for layer in self.layers:
            frames, counts = layer(frames, counts)
        longest = int(counts.max())
        padded = _spread(frames, _places(counts, torch.full_like(counts, longest)), len(counts) * longest)
        return padded.view(len(counts), longest, -1), counts.to(lengths.device)


class _Layer(nn.Module):
    """Maps the frames of all clips, (frames, channels), and their count per clip to the same."""

    def __init__(self, inputs: int, outputs: int, kernel: int, stride: int, dropout: float) -> None:
        super().__init__()
        self.stride = stride
        self.gap = -(-(kernel // 2) // stride)
        self.adds_input = stride == 1 and inputs == outputs
        # Conv2d, because only it takes channels last, which spares two transposes.
        self.conv = nn.Conv2d(inputs, outputs, (1, kernel), (1, stride), (0, kernel // 2), bias=False)
        self.conv.to(memory_format=torch.channels_last)
        self.norm = nn.BatchNorm1d(outputs)
        self.dropout = dropout

    def forward(self, frames: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        shortened = (lengths + self.stride - 1) // self.stride
        slots = shortened + self.gap  # zeros between clips keep the kernel from reaching a neighbour
        size = -(-int(slots.sum()) // _SIZE_STEP) * _SIZE_STEP
        line = _spread(frames, _places(lengths, slots * self.stride), size * self.stride)
        line = self.conv(line.view(1, 1, *line.shape).permute(0, 3, 1, 2)).permute(0, 2, 3, 1).reshape(size, -1)
        output = self.norm(line.index_select(0, _places(shortened, slots).to(line.device))).relu()
        if self.training and self.dropout:
            # Several times faster than nn.Dropout on a CPU.
            output = output * torch.rand_like(output).ge_(self.dropout).div_(1 - self.dropout)
        return output + frames if self.adds_input else output, shortened


def _with_centred(frames: Tensor, lengths: Tensor) -> Tensor:
    means = torch.segment_reduce(frames, "mean", lengths=lengths, unsafe=True)
    return torch.cat([frames, frames - means.repeat_interleave(lengths, 0, output_size=len(frames))], 1)


def _places(lengths: Tensor, slots: Tensor) -> Tensor:
    """The row of every frame when each clip starts a slot of the given size."""
    spare = slots - lengths
    skipped = (spare.cumsum(0) - spare).repeat_interleave(lengths)
    return torch.arange(len(skipped)) + skipped


def _spread(frames: Tensor, places: Tensor, size: int) -> Tensor:
    return frames.new_zeros(size, frames.shape[1]).index_copy_(0, places.to(frames.device), frames)
