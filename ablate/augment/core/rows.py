"""Bookkeeping around a transform's `apply`: keeping padding zero, and putting changed rows back in their batch."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ablate.augment.core.batch import PER_EXAMPLE, Batch, beside


def with_zero_padding(batch: Batch) -> Batch:
    """The batch itself if its padding is known to be zero, else a copy in which it is."""
    short = _short_rows(batch)
    if not short:
        return batch
    if (array := host_array(batch.data)) is not None:
        if not any(array[row, size:].any() for row, size in short):
            return batch
        return clear_padding(batch.replace(data=batch.data.clone()))
    return clear_padding(batch)


def clear_padding(batch: Batch) -> Batch:
    """Zero the padding, in place where that is possible."""
    short = _short_rows(batch)
    if not short:
        return batch
    if (array := host_array(batch.data)) is None:
        return batch.replace(data=torch.where(batch.valid(), batch.data, 0))
    for row, size in short:
        array[row, size:] = 0
    return batch


def put_rows(batch: Batch, rows: np.ndarray, part: Batch, *, overwrite: bool) -> Batch:
    """`batch` with `rows` replaced by `part`. With `overwrite`, its data may be written to instead of copied."""
    fields = {name: _put(getattr(batch, name), rows, getattr(part, name)) for name in PER_EXAMPLE if name != "ids"}
    sizes = fields["lengths"].numpy()
    width = batch.data.shape[1] if np.array_equal(sizes, batch.sizes) else int(sizes.max())
    data = fit_width(batch.data, width)
    if data is batch.data and not overwrite:
        data = data.clone()
    # Rows were zero beyond their old length, so what lies beyond both the old and the new needs no writing.
    written = min(width, int(max(batch.sizes[rows].max(), part.sizes.max())))
    data[:, :written].index_copy_(0, beside(data, rows), fit_width(part.data, written).to(data.dtype))
    return batch.replace(data=data, **fields)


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


def host_array(data: Tensor) -> np.ndarray | None:
    """A numpy view where one is possible: its slices cost a tenth of a tensor's, which counts in a loop over rows."""
    return data.numpy() if data.is_cpu and not data.requires_grad and data.dtype != torch.bfloat16 else None


def is_padded(batch: Batch) -> bool:
    sizes = batch.sizes.tolist()
    return sizes.count(batch.data.shape[1]) < len(sizes)


def _short_rows(batch: Batch) -> list[tuple[int, int]]:
    sizes, width = batch.sizes.tolist(), batch.data.shape[1]
    return [(row, size) for row, size in enumerate(sizes) if size < width]


def _put(values: Any, rows: np.ndarray, new: Any) -> Any:
    if values is None:
        return None
    if isinstance(values, Tensor):
        return values.index_copy(0, beside(values, rows), new.to(values.dtype))
    replaced = dict(zip(rows.tolist(), new, strict=True))
    return [replaced.get(row, value) for row, value in enumerate(values)]
