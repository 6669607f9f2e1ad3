"""Channels and targets as further rows of a mono batch, and back.

Each row gets its example's draws, so a transform that was written for mono treats all of them alike. One that measures
the audio asks `batch.tracks` which rows belong together.
"""

import math
from collections.abc import Callable

import numpy as np
import torch

from ablate.augment.core.batch import PER_EXAMPLE, Batch, Draws, take
from ablate.augment.core.rows import with_zero_padding
from ablate.augment.core.tracks import MONO, Tracks


def on_rows(apply: Callable[[Batch, Draws], Batch], batch: Batch, draws: Draws, *, with_targets: bool) -> Batch:
    """Return what `apply`, which knows only mono audio, makes of each channel and, if asked, each target."""
    rows = _folded(batch, with_targets)
    count = rows.tracks.rows
    repeated = {key: values.repeat(count, axis=0) for key, values in draws.items()}
    if "partner" in repeated:  # a row is mixed with the same channel or target of another example
        repeated["partner"] = repeated["partner"] * count + np.arange(len(rows)) % count
    out = apply(rows, repeated)
    draws |= {key: repeated[key][::count] for key in repeated if key not in draws}  # what was drawn while applying
    return _unfolded(out, batch, rows.tracks)


def _folded(batch: Batch, with_targets: bool) -> Batch:
    data, target_channels = batch.data if batch.channel_axis else batch.data[:, None], 1
    if with_targets and (targets := batch.targets) is not None:
        target_channels = targets.shape[-2] if batch.channel_axis and targets.ndim > 2 else 1
        as_tracks = targets.reshape(len(batch), math.prod(targets.shape[1:-1]), targets.shape[-1])
        data = torch.cat([data, as_tracks.to(data.dtype)], dim=1)
    tracks = Tracks(batch.channels, data.shape[1], target_channels)
    rows = _with_examples(batch, np.arange(len(batch)).repeat(tracks.rows), tracks)
    rows = rows.replace(data=data.flatten(0, 1), channel_axis=None, targets=None, draws={})
    return with_zero_padding(rows, overwrite=True) if tracks.rows > tracks.channels else rows


def _unfolded(rows: Batch, batch: Batch, tracks: Tracks) -> Batch:
    data, targets = rows.data.unflatten(0, (len(batch), tracks.rows)), batch.targets
    if targets is not None and tracks.rows > tracks.channels:
        moved = data[:, tracks.channels :].to(targets.dtype).contiguous()
        data, targets = data[:, : tracks.channels].contiguous(), moved.view(*targets.shape[:-1], data.shape[2])
    return _with_examples(rows, np.arange(len(batch)) * tracks.rows, MONO).replace(
        data=data if batch.channel_axis else data[:, 0],
        channel_axis=batch.channel_axis,
        targets=targets,
        draws=batch.draws,
    )


def _with_examples(batch: Batch, rows: np.ndarray, tracks: Tracks) -> Batch:
    """Return the batch with the lengths and labels of these rows, and its data as it is."""
    chosen = batch.replace(**{field: take(getattr(batch, field), rows) for field in PER_EXAMPLE})
    vars(chosen)["tracks"] = tracks
    return chosen
