"""Bookkeeping around a transform's `apply`: keeping padding zero, and putting changed rows back in their batch."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ablate.augment.core.batch import PER_EXAMPLE, Batch, beside, host_array


def with_zero_padding(batch: Batch, *, overwrite: bool = False) -> Batch:
    """Return the batch itself if its padding is known to be zero, or may be overwritten. Otherwise return a copy."""
    width = batch.width
    if not (short := [(row, size) for row, size in enumerate(batch.sizes.tolist()) if size < width]):
        return batch
    if (array := host_array(batch.data)) is None:
        return batch.replace(data=torch.where(batch.valid(), batch.data, 0))
    array = array.swapaxes(1, batch.time_axis)
    if not overwrite:
        is_zero = not any(array[row, size:].any() for row, size in short)
        return batch if is_zero else with_zero_padding(batch.replace(data=batch.data.clone()), overwrite=True)
    for row, size in short:
        array[row, size:] = 0
    return batch


def put_rows(batch: Batch, rows: np.ndarray, part: Batch, *, overwrite: bool) -> Batch:
    """`batch` with `rows` replaced by `part`. With `overwrite`, its data may be written to instead of copied."""
    fields = {name: _put(getattr(batch, name), rows, getattr(part, name)) for name in PER_EXAMPLE if name != "ids"}
    out = batch.replace(**fields)
    old_sizes, sizes = batch.sizes.tolist(), out.sizes.tolist()
    width = batch.data.shape[1] if sizes == old_sizes else max(sizes)
    if (old := host_array(batch.data)) is None or (new := host_array(part.data)) is None:
        data = fit_width(batch.data, width)
        data = data.clone() if data is batch.data and not overwrite else data
        return out.replace(data=data.index_copy_(0, beside(data, rows), fit_width(part.data, width).to(data.dtype)))

    # Row by row, since a batch is often mostly padding, which is zero already.
    clips, array = dict(zip(rows.tolist(), new, strict=True)), old
    if not overwrite or width != old.shape[1]:
        clips, array = dict(enumerate(old)) | clips, np.zeros((len(old), width, *old.shape[2:]), dtype=old.dtype)
    for row, clip in clips.items():
        array[row, : sizes[row]] = clip[: sizes[row]]
        if sizes[row] < old_sizes[row]:
            array[row, sizes[row] : old_sizes[row]] = 0
    return out.replace(data=batch.data if array is old else torch.from_numpy(array))


def without_data(parts: Sequence[Batch]) -> Batch:
    """The examples of all the batches as empty clips, which keep their labels and draws."""
    fields = {name: _joined([getattr(part, name) for part in parts]) for name in PER_EXAMPLE}
    draws = {
        name: {key: _joined([part.draws[name][key] for part in parts]) for key in drawn}
        for name, drawn in parts[0].draws.items()
    }
    fields["lengths"] = torch.zeros_like(fields["lengths"])
    return parts[0].replace(data=torch.empty(len(fields["lengths"]), 0), targets=None, draws=draws, **fields)


def fit_width(data: Tensor, width: int) -> Tensor:
    """The tensor itself if axis 1 has that many steps, else a cropped or zero-padded copy."""
    if data.shape[1] == width:
        return data
    if data.shape[1] > width:
        return data[:, :width].clone(memory_format=torch.contiguous_format)
    fitted = data.new_empty((data.shape[0], width, *data.shape[2:]))
    fitted[:, : data.shape[1]] = data
    fitted[:, data.shape[1] :] = 0
    return fitted


def _joined(parts: list[Any]) -> Any:
    if len(parts) == 1 or parts[0] is None:
        return parts[0]
    if isinstance(parts[0], Tensor):
        return torch.cat(parts)
    if not isinstance(parts[0], np.ndarray):
        return [value for part in parts for value in part]
    if parts[0].ndim == 2:  # a longer clip may have drawn more columns, and zeros stand for none
        width = max(part.shape[1] for part in parts)
        parts = [np.hstack([part, np.zeros((len(part), width - part.shape[1]), part.dtype)]) for part in parts]
    return np.concatenate(parts)


def _put(values: Any, rows: np.ndarray, new: Any) -> Any:
    if values is None:
        return None
    if isinstance(values, Tensor):
        if (array := host_array(values)) is not None and (new_array := host_array(new)) is not None:
            array = array.copy()
            array[rows] = new_array
            return torch.from_numpy(array)
        return values.index_copy(0, beside(values, rows), new.to(values.dtype))
    replaced = dict(zip(rows.tolist(), new, strict=True))
    return [replaced.get(row, value) for row, value in enumerate(values)]
