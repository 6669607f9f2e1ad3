"""The base of the transforms that work on one clip after another."""

from collections.abc import Iterable

import numpy as np
import torch

from ablate.augment.core.assignment import our_class
from ablate.augment.core.batch import Batch, Draws, host_array
from ablate.augment.core.transform import Invocation, Transform
from ablate.augment.signal.clips import Samples, empty_rows, quick_views, scaled_lengths, to_tensor, unpadded


class ClipWise(Transform):
    """On the CPU each result goes straight to its row, where `Transform` would copy the chosen rows out and back."""

    _pace: str | None = None  # the draw by which it divides a clip's length

    def _changed(self, clips: list[Samples], outs: list[Samples], draws: Draws, batch: Batch) -> Iterable[Samples]:
        """Each clip after the change, as long as its place in `outs`, which may be the clip itself.

        The clips are some of the examples of `batch`, each with all of its `tracks`.
        """
        raise NotImplementedError

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        return self._with_changed(batch, np.arange(len(batch)), draws, overwrite=False)

    def _apply_gated(self, batch: Batch, draws: Draws, call: Invocation) -> Batch:
        data, rows = batch.data, draws["applied"].nonzero()[0]
        is_plain = data.dtype == torch.float32 and data.is_contiguous() and host_array(data) is not None
        has_own_apply = type(self).apply is not our_class(self).apply  # type: ignore[attr-defined]
        if not (len(rows) and is_plain) or has_own_apply or (self._pace and batch.events):
            return super()._apply_gated(batch, draws, call)
        chosen = draws if len(rows) == len(batch) else {key: values[rows] for key, values in draws.items()}
        return self._with_changed(batch, rows, chosen, overwrite=call.may_overwrite(data))

    def _with_changed(self, batch: Batch, rows: np.ndarray, draws: Draws, *, overwrite: bool) -> Batch:
        (old,), lengths = quick_views(batch.data), batch.sizes.copy()
        if self._pace:
            lengths[rows] = scaled_lengths(lengths[rows], 1 / draws[self._pace])
        clips, chosen = unpadded(old, batch.sizes), rows.tolist()
        is_resized = bool(self._pace) and (lengths != batch.sizes).any()
        new = old
        if is_resized or not overwrite:
            new = empty_rows(old, lengths.max() if is_resized else old.shape[1])
            for row, length in enumerate(lengths.tolist()):
                new[row, length:] = 0
            for row in set(range(len(old))).difference(chosen):
                new[row, : len(clips[row])] = clips[row]
        outs = [clips[row] if new is old else new[row, : lengths[row]] for row in chosen]
        changed = self._changed([clips[row] for row in chosen], outs, draws, batch)
        for row, out, clip in zip(chosen, outs, changed, strict=True):
            if clip is not out:
                new[row, : len(clip)] = clip
        return batch.stretched(to_tensor(new), lengths) if self._pace else batch.replace(data=to_tensor(new))
