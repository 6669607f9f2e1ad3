"""Warping and masking of features, and of the events that lie in them."""

from typing import Any

import numpy as np
import torch

from ablate.augment.core.batch import Batch, Draws, Event, beside, host_array

MASKED_AWAY = 0.8  # an event with more of its duration masked leaves the labels

# Keys' cubic with a = -0.75, as in torch's bicubic resize: a row per power of the fraction, a column per tap.
_CUBIC = np.array([[0, 1, 0, 0], [-0.75, 0, 0.75, 0], [1.5, -2.25, 1.5, -0.75], [-0.75, 1.25, -1.25, 0.75]])


def warp_frames(batch: Batch, centres: np.ndarray, targets: np.ndarray) -> Batch:
    """Resize the frames before each centre to end at its target, and the rest to fill the clip. 0 and 0 is no warp."""
    count, width, bins = batch.data.shape
    # Each row is three pieces: before the centre, after it, and the padding, which keeps its size.
    edges = np.zeros((2, count, 4), dtype=np.int64)
    edges[..., 1], edges[..., 2], edges[..., 3] = (centres, targets), batch.sizes, width
    old_start, new_start = (edges[..., :3] + np.arange(count)[:, None] * width).reshape(2, -1)
    old_size, new_size = (edges[..., 1:] - edges[..., :3]).reshape(2, -1)

    piece = np.repeat(np.arange(3 * count), new_size)
    position = (np.arange(count * width) - new_start[piece] + 0.5) * (old_size / np.maximum(new_size, 1))[piece] - 0.5
    whole = np.floor(position)
    taps = (whole.astype(np.int64) + np.arange(-1, 3)[:, None]).clip(0, old_size[piece] - 1) + old_start[piece]
    fraction = position - whole
    weights = np.array([np.ones(len(fraction)), fraction, fraction**2, fraction**2 * fraction]).T @ _CUBIC
    data = torch.nn.functional.embedding_bag(
        beside(batch.data, taps.T.copy()),
        batch.data.reshape(-1, bins),
        per_sample_weights=beside(batch.data, weights),
        mode="sum",
    )
    warped = batch.replace(data=data.view(count, width, bins))
    return warped.move_events(lambda row, seconds: np.interp(seconds, *edges[:, row] / batch.sample_rate))


def mask(batch: Batch, draws: Draws, fill: str) -> Batch:
    """Hide the drawn bands of bins and runs of frames, and drop the events that can no longer be heard."""
    data, none = batch.data, np.zeros((len(batch), 0), dtype=np.int64)
    bands = draws.get("freq_start", none), draws.get("freq_width", none)
    runs = draws.get("time_start", none), draws.get("time_width", none)
    level: Any = None
    if fill == "mean":
        level = data.mean(dim=(1, 2), keepdim=True) * batch.column(data.shape[1] / batch.sizes)

    if (array := host_array(data)) is None:  # one pass that keeps gradients and never waits for a device
        hidden_frames = beside(data, _covered(*runs, data.shape[1]))
        hidden_bins = beside(data, _covered(*bands, data.shape[2]))
        data = torch.where(hidden_frames[:, :, None] | hidden_bins[:, None, :], 0 if level is None else level, data)
    else:  # several times faster, as it touches only what is masked
        levels = np.zeros(len(array)) if level is None else level.numpy().ravel()
        data = torch.from_numpy(_masked_copy(array, levels, *bands, *runs))
    if batch.events is None:
        return batch.replace(data=data)
    hidden = _covered(*runs, data.shape[1])
    events = [still_audible(each, frames, batch.sample_rate) for each, frames in zip(batch.events, hidden, strict=True)]
    return batch.replace(data=data, events=events)


def _masked_copy(clips: np.ndarray, *per_clip: np.ndarray) -> np.ndarray:
    masked = np.empty_like(clips)
    for row, (level, first_bins, bins, first_frames, frames) in enumerate(
        zip(*(values.tolist() for values in per_clip), strict=True)
    ):
        clip = masked[row]
        clip[:] = clips[row]  # clip by clip, so that it is still in the cache when the masks go on
        for start, width in zip(first_bins, bins, strict=True):
            clip[:, start : start + width] = level
        for start, width in zip(first_frames, frames, strict=True):
            clip[start : start + width] = level
    return masked


def _covered(starts: np.ndarray, widths: np.ndarray, size: int) -> np.ndarray:
    """(batch, size): True inside any of a row's masks."""
    steps = np.arange(size) - starts[:, :, None]
    return ((steps >= 0) & (steps < widths[:, :, None])).any(axis=1)


def still_audible(events: Any, hidden: np.ndarray, rate: float) -> list[Event]:
    times, hidden_so_far = np.arange(len(hidden) + 1) / rate, np.append(0, hidden.cumsum()) / rate
    return [
        event
        for event in events
        if np.ptp(np.interp((event.onset, event.offset), times, hidden_so_far))
        <= MASKED_AWAY * (event.offset - event.onset) + 1e-9
    ]
