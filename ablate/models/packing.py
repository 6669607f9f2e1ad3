"""Ways to spend no time on padding in a transformer. Padded to its longest clip, a batch of words costs double."""

from collections.abc import Iterable, Iterator

import torch
from torch import Tensor, nn

SHORTEST_SHARE = 0.5  # of the longest clip in a group; smaller groups would make the matrix products slow


def through_layers(layers: Iterable[nn.Module], hidden: Tensor, valid: Tensor) -> Tensor:
    """Run attention layers on the `valid` tokens of (clips, tokens, channels), which hold their positions already.

    Short clips share a row, in which each attends only to itself.
    """
    counts, width = valid.sum(1).tolist(), hidden.shape[1]
    used: list[int] = []  # tokens, in each row
    starts = [0] * len(counts)
    for clip in sorted(range(len(counts)), key=lambda clip: -counts[clip]):
        row = next((row for row, tokens in enumerate(used) if tokens + counts[clip] <= width), len(used))
        if row == len(used):
            used.append(0)
        starts[clip], used[row] = row * width + used[row], used[row] + counts[clip]
    places = (torch.tensor(starts, device=valid.device)[:, None] + valid.cumsum(1) - 1)[valid]
    owners = places.new_full([len(used) * width], -1).index_put([places], valid.nonzero()[:, 0]).view(-1, 1, width)
    attended = None if valid.all() else owners[..., None] == owners[:, :, None]
    packed = hidden.new_zeros(owners.numel(), hidden.shape[2]).index_put([places], hidden[valid])
    packed = packed.view(len(used), width, -1)
    for layer in layers:
        packed = layer(packed, attended)
    return torch.zeros_like(hidden).index_put([valid], packed.flatten(0, 1)[places])


def of_like_length(lengths: Tensor, most_pairs: int) -> Iterator[Tensor]:
    """Yield groups of indices. Only a group of one may attend over more than `most_pairs` pairs of tokens."""
    rest = lengths.argsort(descending=True, stable=True)
    while len(rest):
        count = int((lengths[rest] >= SHORTEST_SHARE * lengths[rest[0]]).sum())
        count = max(min(count, most_pairs // max(int(lengths[rest[0]]), 1) ** 2), 1)
        yield rest[:count]
        rest = rest[count:]
