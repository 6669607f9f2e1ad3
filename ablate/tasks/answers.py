"""What a user's model answers for a clip, and how that becomes a prediction for the task to score, or a label."""

import math
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, ClassVar

import numpy as np

from ablate import augment
from ablate.data import Clip
from ablate.data.checks import some

PRESENT = 0.5  # a tag's probability, from which on it counts as given
UNHEARD = "(another)"  # where a model's clean answers are the labels, the class of all that it never gave there
NAME_SIZE = 256  # of the vector that stands for a speaker's name


class Answers:
    """For a kind of label of the user's own, an answer is the prediction itself. Each subclass serves one of ours."""

    expected: ClassVar[str] = "a prediction in the form that your task's score takes"

    def read(self, answer: Any) -> Any:
        """Return the answer in a plain form. One of another kind raises TypeError, ValueError or KeyError."""
        return answer

    def prediction(self, answer: Any, classes: Sequence[str]) -> Any:
        return answer

    def names(self, answer: Any) -> list[str]:
        """Return the classes that it speaks of."""
        return []

    def as_label(self, clip: Clip, answer: Any) -> Clip:
        return replace(clip, value=answer)

    def in_words(self, prediction: Any, classes: Sequence[str]) -> str:
        return ""


class Labels(Answers):
    expected = "a label, or a mapping from labels to scores"

    def read(self, answer: Any) -> dict[str, float]:
        scores = answer if isinstance(answer, Mapping) and answer else {_name(answer): 1}
        return {_name(name): _number(score) for name, score in scores.items()}

    def prediction(self, answer: dict[str, float], classes: Sequence[str]) -> np.ndarray:
        """A best answer that is none of the classes is wrong, whatever comes second."""
        scores = _by_class(answer, classes, -math.inf)
        return scores if scores.max() == max(answer.values()) else np.full(len(classes), -math.inf)

    def names(self, answer: dict[str, float]) -> list[str]:
        return [max(answer, key=answer.__getitem__)]

    def as_label(self, clip: Clip, answer: dict[str, float]) -> Clip:
        return replace(clip, label=self.names(answer)[0])

    def in_words(self, prediction: np.ndarray, classes: Sequence[str]) -> str:
        return classes[int(prediction.argmax())] if np.isfinite(prediction.max()) else "another class"


class Texts(Answers):
    expected = "a text"

    def read(self, answer: Any) -> str:
        if not isinstance(answer, str):
            raise TypeError
        return answer.strip()

    def as_label(self, clip: Clip, answer: str) -> Clip:
        return replace(clip, text=answer)

    def in_words(self, prediction: str, classes: Sequence[str]) -> str:
        return prediction or "no words"


class Tags(Answers):
    expected = "a list of tags, or a mapping from tags to probabilities from 0 to 1"

    def read(self, answer: Any) -> dict[str, float]:
        if not isinstance(answer, Mapping):
            answer = dict.fromkeys(map(_name, _listed(answer)), 1)
        chances = {_name(tag): _number(chance) for tag, chance in answer.items()}
        if not all(0 <= chance <= 1 for chance in chances.values()):
            raise ValueError
        return chances

    def prediction(self, answer: dict[str, float], classes: Sequence[str]) -> np.ndarray:
        others = max((chance for tag, chance in answer.items() if not class_named(tag, classes)), default=0)
        return _by_class(answer | {UNHEARD: others}, classes, 0) - PRESENT

    def names(self, answer: dict[str, float]) -> list[str]:
        return list(answer)

    def as_label(self, clip: Clip, answer: dict[str, float]) -> Clip:
        return replace(clip, value=tuple(sorted(tag for tag, chance in answer.items() if chance > PRESENT)))

    def in_words(self, prediction: np.ndarray, classes: Sequence[str]) -> str:
        return some([tag for tag, score in zip(classes, prediction, strict=True) if score > 0]) or "no tags"


class Events(Answers):
    expected = "a list of events, each an Event or (label, onset, offset) in seconds"

    def read(self, answer: Any) -> list["augment.Event"]:
        spans = [(e.label, e.onset, e.offset) if isinstance(e, augment.Event) else e for e in _listed(answer)]
        return [augment.Event(_name(label), _number(onset), _number(offset)) for label, onset, offset in spans]

    def prediction(self, answer: list["augment.Event"], classes: Sequence[str]) -> list["augment.Event"]:
        """Events of a class that the data never marks cannot be judged, and are left out."""
        named = (replace(event, label=class_named(event.label, classes) or UNHEARD) for event in answer)
        return [event for event in named if event.label in classes]

    def names(self, answer: list["augment.Event"]) -> list[str]:
        return [event.label for event in answer]

    def as_label(self, clip: Clip, answer: list["augment.Event"]) -> Clip:
        return replace(clip, events=tuple(answer))

    def in_words(self, prediction: list["augment.Event"], classes: Sequence[str]) -> str:
        return some([f"{event.label} at {event.onset:.1f} s" for event in prediction]) or "no events"


class Numbers(Answers):
    expected = "a finite number"

    def read(self, answer: Any) -> float:
        return _number(answer)

    def in_words(self, prediction: float, classes: Sequence[str]) -> str:
        return f"{prediction:.3g}"


class Voices(Answers):
    expected = "an embedding as a vector of numbers, or a speaker's name"

    def read(self, answer: Any) -> np.ndarray:
        if isinstance(answer, str | Integral):
            answer = np.random.default_rng(zlib.crc32(str(answer).encode())).standard_normal(NAME_SIZE)
        vector = np.array(answer.tolist() if hasattr(answer, "tolist") else answer, dtype=float).squeeze()
        if vector.ndim != 1 or not np.isfinite(vector).all():
            raise ValueError
        return vector / (np.linalg.norm(vector) or 1)

    def as_label(self, clip: Clip, answer: np.ndarray) -> Clip:
        return replace(clip, value=tuple(answer.tolist()))


BY_KIND = {"label": Labels, "text": Texts, "tags": Tags, "events": Events, "number": Numbers, "speaker": Voices}


def answers_for(kind: str) -> Answers:
    return BY_KIND.get(kind, Answers)()


def class_named(name: str, classes: Sequence[str]) -> str | None:
    """Return the class of this name, in whatever letter case."""
    return name if name in classes else next((each for each in classes if each.casefold() == name.casefold()), None)


def _by_class(scores: Mapping[str, float], classes: Sequence[str], absent: float) -> np.ndarray:
    folded = {name.casefold(): score for name, score in scores.items() if name not in classes}
    return np.array([scores.get(name, folded.get(name.casefold(), absent)) for name in classes], dtype=float)


def _name(value: Any) -> str:
    value = value.item() if getattr(value, "ndim", None) == 0 else value
    if not isinstance(value, str | Integral):
        raise TypeError
    return str(value).strip()


def _number(value: Any) -> float:
    if isinstance(value, str) or math.prod(getattr(value, "shape", ())) != 1:
        raise TypeError
    if not math.isfinite(number := float(value.item() if hasattr(value, "item") else value)):
        raise ValueError
    return number


def _listed(values: Any) -> list[Any]:
    if not isinstance(values, list | tuple | set | frozenset):
        raise TypeError
    return list(values)
