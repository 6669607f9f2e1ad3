"""The table of draws: a row for every example in every epoch, from which it can be made again."""

import io
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ablate.augment import Batch, Compose
from ablate.augment.core.parameters import whole_number
from ablate.data import Corpus
from ablate.errors import InputError


class DrawLog:
    """Columns `epoch`, `step`, `example`, and one for each field of each augmentation, such as `noise.snr_db`."""

    def __init__(self, masks_on: str) -> None:
        self._metadata = {"masks_on": masks_on}
        self._columns: dict[str, list[np.ndarray]] = defaultdict(list)
        self._file = io.BytesIO()
        self._writer: pq.ParquetWriter | None = None

    def add(self, batch: Batch, step: int) -> None:
        row = {"epoch": np.full(len(batch), batch.epoch), "step": np.full(len(batch), step), "example": batch.ids}
        for name, drawn in batch.draws.items():
            row |= {f"{name}.{field}": values for field, values in drawn.items()}
        for column, values in row.items():
            self._columns[column].append(np.asarray(values))

    def end_epoch(self) -> None:
        table = pa.table({name: _column(parts) for name, parts in self._columns.items()}, metadata=self._metadata)
        self._writer = self._writer or pq.ParquetWriter(self._file, table.schema, compression="zstd")
        self._writer.write_table(table)
        self._columns.clear()

    def finish(self) -> bytes:
        if self._writer:
            self._writer.close()
        return self._file.getvalue()


def _column(parts: Sequence[np.ndarray]) -> pa.Array:
    values = pa.array(np.concatenate([part.ravel() for part in parts]))
    if parts[0].ndim == 1:
        return values
    widths = np.repeat([part.shape[1] for part in parts], [len(part) for part in parts])
    return pa.ListArray.from_arrays(np.append(0, widths.cumsum()), values)


def replay(draws: bytes, corpus: Corpus, transforms: Compose, *, epoch: int, example: int) -> tuple[Batch, Batch]:
    """One training example as it was in an epoch: its waveform and its features, each as a Batch of one.

    The example's whole batch is made again, since it may hold a mixer's partner.

    Args:
        draws: the content of a run's `draws.parquet`.
        corpus, transforms: those of that run.
        epoch, example: both count from 0.
    """
    epoch, example = whole_number("epoch", epoch, 0, 2**53), whole_number("example", example, 0, 2**53)
    table = pq.read_table(io.BytesIO(draws), filters=[("epoch", "==", epoch)])
    examples, steps = table["example"].to_numpy(), table["step"].to_numpy()
    if example not in examples:
        raise InputError(f"the draws hold no example {example} in epoch {epoch}: both count from 0")
    in_batch = steps == steps[examples == example]
    recorded: dict[str, dict[str, np.ndarray]] = {}
    for column in table.column_names[3:]:
        name, _, field = column.rpartition(".")
        values = table[column].filter(in_batch).to_numpy()
        recorded.setdefault(name, {})[field] = np.array(values.tolist()) if values.dtype == object else values
    audio = transforms.waveform.replay(corpus.splits["train"].batch(examples[in_batch], epoch), recorded)
    features = transforms.front_end.replay(audio, recorded)
    if table.schema.metadata[b"masks_on"] == b"features":
        features = transforms.features.replay(features, recorded)
    row = np.flatnonzero(examples[in_batch] == example)
    return audio.select(row), features.select(row)
