"""Augmented copies of the training split, as 16-bit WAV files and a manifest."""

import json
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from tqdm import tqdm

from ablate.augment import Batch, Compose
from ablate.data import Corpus
from ablate.errors import OccupiedError

BATCH_SIZE = 16
FULL_SCALE = 32767 / 32768


def export(corpus: Corpus, copies: Sequence[Compose], folder: Path) -> int:
    """Write the training split through each seeded chain, and count the files. All is written, or nothing.

    Args:
        corpus: gives the training split.
        copies: a chain of waveform transforms for each copy of the split.
        folder: new or empty. It gets `audio/` and `manifest.jsonl`.
    """
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise OccupiedError(f"{folder} already holds files: choose a new folder with --out")
    split = corpus.splits["train"]
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder.parent) as scratch:
        partial = Path(scratch, "export")
        (partial / "audio").mkdir(parents=True)
        with (partial / "manifest.jsonl").open("w", encoding="utf-8") as manifest:
            for copy, transforms in enumerate(copies):
                # Shuffled, so that a mixer's partners are of any class.
                order = np.random.default_rng([transforms.seed or 0, copy]).permutation(len(split))
                batches = np.array_split(order, -(-len(order) // BATCH_SIZE))
                for indices in tqdm(batches, desc=f"Copy {copy + 1} of {len(copies)}", leave=False, disable=None):
                    for row in _write(corpus, transforms(split.batch(indices, epoch=copy)), indices, copy, partial):
                        print(json.dumps(row, ensure_ascii=False), file=manifest)
        partial.replace(folder)
    return len(copies) * len(split)


def _write(corpus: Corpus, batch: Batch, indices: np.ndarray, copy: int, folder: Path) -> Iterator[dict[str, Any]]:
    """Write a batch's files and yield its manifest rows: one a clip, or one an event."""
    split = corpus.splits["train"]
    for row, index in enumerate(indices.tolist()):
        clip, samples = split.clips[index], batch.unpadded(row).numpy().T
        scale = FULL_SCALE / max(float(np.abs(samples).max(initial=0)), FULL_SCALE)  # quieter, rather than clipped
        path = f"audio/{index:06}-{copy}.wav"
        soundfile.write(folder / path, samples * scale, corpus.sample_rate, subtype="PCM_16")
        entry = {
            "audio_filepath": path,
            "duration": len(samples) / corpus.sample_rate,
            "split": "train",
            "original": clip.name,
            "example": index,
            "copy": copy,
            "speaker": clip.speaker,
            "group": clip.group or clip.name,  # so that no later split parts the copies of a clip
            "text": clip.text,
            **split.kind.cells(batch, row, corpus.classes),
            "scaled_by": scale,
            "draws": {name: _drawn(draws, row) for name, draws in batch.draws.items()},
        }
        entry = {key: value for key, value in entry.items() if value is not None}
        if batch.events is None:
            yield entry
        elif not batch.events[row]:
            yield {**entry, "event_label": "", "onset": None, "offset": None}
        else:
            for event in batch.events[row]:
                yield {
                    **entry,
                    "event_label": event.label,
                    "onset": event.onset,
                    "offset": event.offset,
                    "weight": event.weight,
                }


def _drawn(draws: dict[str, np.ndarray], row: int) -> dict[str, Any]:
    if not draws["applied"][row]:
        return {"applied": False}
    return {key: values[row : row + 1].tolist()[0] for key, values in draws.items()}
