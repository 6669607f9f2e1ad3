"""Score a trained network on held-out clips."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from ablate.augment import Batch, Compose
from ablate.data import Split
from ablate.errors import DivergedError
from ablate.tasks import Evaluation, Task
from ablate.training.features import Features, chunks
from ablate.training.network import Network, masks_of
from ablate.training.result import Result


def score(task: Task, network: Network, conditions: Mapping[str, Split], transforms: Compose) -> Result:
    """Its scores in every condition, with each example's share in them as the file `examples.npz`."""
    return result_of(
        task, {name: evaluate(task, network, at, transforms) for name, at in conditions.items()}, conditions
    )


def result_of(task: Task, scored: Mapping[str, Evaluation], conditions: Mapping[str, Split]) -> Result:
    return Result(
        scores={name: {metric: t.value for metric, t in scores.tallies.items()} for name, scores in scored.items()},
        higher_is_better=dict(task.metrics),
        per_class={name: scores.per_class for name, scores in scored.items() if scores.per_class},
        files={"examples.npz": _examples(scored, conditions)},
    )


def evaluate(task: Task, network: Network, split: Split, transforms: Compose) -> Evaluation:
    features, masks = Features(split, transforms), masks_of(transforms)
    predictions: dict[int, Any] = {}
    for indices in chunks(split, np.arange(len(split))):
        predictions.update(zip(indices.tolist(), predict(network, features.clean(indices), masks), strict=True))
    return task.score([predictions[index] for index in range(len(split))], split)


@torch.no_grad()
def predict(network: Network, features: Batch, masks: Compose) -> list[Any]:
    predictions: dict[int, Any] = {}
    # An encoder that may hear padding gets none: only clips with the same number of frames share a batch.
    keys = np.zeros(len(features)) if getattr(network.encoder, "ignores_padding", False) else features.sizes
    for rows in (np.flatnonzero(keys == key) for key in np.unique(keys)):
        encoded = network.eval()(features.select(rows), masks, train=False)
        if not encoded.data.isfinite().all():
            raise DivergedError("training diverged, as the output is not finite: lower train.learning_rate")
        predictions.update(zip(rows.tolist(), network.head.predict(encoded), strict=True))
    return [predictions[row] for row in range(len(features))]


def _examples(scored: Mapping[str, Evaluation], conditions: Mapping[str, Split]) -> bytes:
    arrays: dict[str, Any] = {}
    for name, scores in scored.items():
        arrays[f"{name}/groups"] = np.array([clip.group or clip.speaker or "" for clip in conditions[name].clips])
        for metric, tally in scores.tallies.items():
            arrays[f"{name}/{metric}/numerator"] = tally.numerator
            arrays[f"{name}/{metric}/denominator"] = tally.denominator
    file = io.BytesIO()
    np.savez_compressed(file, **arrays)
    return file.getvalue()
