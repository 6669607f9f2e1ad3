"""Score a model on held-out clips that a transform changes on their way to it."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from tqdm import tqdm

from ablate.augment import Batch, Transform
from ablate.data import Split
from ablate.records import ANSWERS_FILE
from ablate.tasks import Evaluation, Task
from ablate.tasks.answers import answers_for
from ablate.training.features import chunks
from ablate.training.result import Result
from ablate.training.scoring import result_of

LONGEST_ANSWER = 300  # letters

Case = tuple[Split, Transform | None]


@dataclass(frozen=True)
class Model:
    """`predict` maps a batch of audio to what the task scores."""

    task: Task
    predict: Callable[[Batch], list[Any]]
    most_clips: int | None = None  # in a batch
    title: str = ""  # of its progress bar, if it is to have one


def score_stressed(model: Model, cases: Mapping[str, Case]) -> Result:
    """Return the scores in each case, as those of a condition."""
    scored: dict[str, Evaluation] = {}
    said, total = {}, sum(len(split) for split, _ in cases.values())
    with clip_bar(model.title, total) as bar:
        for name, (split, stress) in cases.items():
            predictions, clips, lengths = [None] * len(split), list(split.clips), split.lengths.copy()
            for rows in batches_of(split, model.most_clips):
                audio = stress(split.batch(rows)) if stress else split.batch(rows)
                lengths[rows] = audio.sizes
                for place, (row, prediction) in enumerate(zip(rows, model.predict(audio), strict=True)):
                    predictions[row] = prediction
                    if audio.events is not None:  # they move with the audio
                        clips[row] = replace(clips[row], events=tuple(audio.events[place]))
                bar.update(len(rows))
            scored[name] = model.task.score(predictions, replace(split, clips=clips, lengths=lengths))
            in_words = answers_for(split.kind).in_words
            said[name] = [in_words(each, model.task.classes)[:LONGEST_ANSWER] for each in predictions]
    result = result_of(model.task, scored, {name: split for name, (split, _) in cases.items()})
    return replace(result, files=result.files | {ANSWERS_FILE: json.dumps(said, ensure_ascii=False).encode()})


def batches_of(split: Split, most_clips: int | None) -> Iterator[np.ndarray]:
    for rows in chunks(split, np.arange(len(split))):
        yield from np.array_split(rows, -(-len(rows) // (most_clips or len(rows))))


def clip_bar(title: str, total: int) -> tqdm:
    """Without a title it stays hidden, and so it does where the output is no terminal."""
    return tqdm(desc=title, total=total, unit="clip", delay=1, leave=False, disable=None if title else True)
