"""What the kinds share whose label is one class for each clip."""

from collections.abc import Mapping, Sequence
from typing import Any

from ablate import augment
from ablate.data.checks import some
from ablate.data.clip import Clip
from ablate.data.kinds.kind import Kind
from ablate.errors import InputError


class OneClass(Kind):
    """Batches carry it one-hot, so that a mixer can blend it."""

    def classes(self, clip: Clip) -> list[str]:
        name = getattr(clip, self.field)
        return [] if name is None else [name]

    def targets(self, clips: Sequence[Clip], classes: Mapping[str, int]) -> dict[str, Any]:
        if not classes:
            return {}
        import torch  # reading a corpus needs none

        labels = torch.zeros(len(clips), len(classes))
        labels[range(len(clips)), [classes[getattr(clip, self.field)] for clip in clips]] = 1
        return {"labels": labels}

    def cells(self, batch: "augment.Batch", row: int, classes: Sequence[str]) -> dict[str, Any]:
        if not (weights := label_weights(batch, row, classes)):
            return {}
        return {"label": max(weights, key=weights.__getitem__), "label_weights": weights if len(weights) > 1 else None}

    def caption(self, batch: "augment.Batch", row: int, classes: Sequence[str]) -> str:
        return in_words(label_weights(batch, row, classes))


def check_some_are_trained(split: str, present: set[str], in_training: set[str]) -> None:
    if not present & in_training:
        raise InputError(f"No class of the {split} split ({some(present)}) is in the train split; check the labels")


def in_words(weights: Mapping[str, float]) -> str:
    return ", ".join(name if weight == 1 else f"{name} {weight:.2f}" for name, weight in weights.items())


def label_weights(batch: "augment.Batch", row: int, classes: Sequence[str]) -> dict[str, float]:
    if batch.labels is None:
        return {}
    return {name: weight for name, weight in zip(classes, batch.labels[row].tolist(), strict=True) if weight}
