"""A user's trained model as an experiment sees it: its clips, its task and the identity of its runs."""

import inspect
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NoReturn

import numpy as np

from ablate.augment import Batch, Noise, Transform
from ablate.config.components import Component
from ablate.config.spec import SetupSpec
from ablate.data import Corpus, Split
from ablate.data.checks import some
from ablate.data.kinds import as_kind
from ablate.data.loading.unsplit import unsplit_corpus
from ablate.digests import fingerprint
from ablate.errors import InputError, InputTypeError
from ablate.experiment import identity
from ablate.experiment.loading import label_kind, load_corpus
from ablate.tasks import Task
from ablate.tasks.answers import UNHEARD, answers_for, class_named
from ablate.tasks.speaker import OwnVoices
from ablate.training.predictor import CALL, Predictor
from ablate.training.stress import Model, batches_of, clip_bar

TRIAL_CLIPS = 8
WITNESS_CLIPS = 120
TRIAL_SNRS = (10, 0)


class OwnModel:
    """It stands where a trainer would, and only scores. Building it tries the model, so mistakes show early."""

    scores_conditions = True
    threads = None

    def __init__(self, spec: SetupSpec) -> None:
        assert spec.predictor
        kind, corpus = label_kind(spec), load_corpus(spec)
        clips = corpus.splits["valid"]
        function = _built(spec.predictor, kind=str(kind))
        self.predictor = Predictor(function, answers_for(kind), spec.train.batch_size)
        self.name = str(spec.predictor.arguments["name"] if _is_ours(spec.predictor) else spec.predictor.target)

        trial = self._trial(clips)
        self.fingerprint = fingerprint(identity.by_content(spec.predictor.to_config()), _rounded(trial))
        self.doubts: dict[str, str] = {}
        if corpus.labelled:
            self._check_names(trial, corpus)
            if kind == "text" and _has_digits(trial) and not _has_digits(clip.text or "" for clip in clips.clips):
                self.doubts["digits"] = ""
        self.corpus = corpus if corpus.labelled else self._labelled(corpus, kind)
        is_of_voices = kind == "speaker" and not corpus.labelled
        self.task: Task = OwnVoices(self.corpus) if is_of_voices else spec.task.build(corpus=self.corpus)
        if kind == "tags" and not corpus.labelled:  # the others leave out a tag that no clean clip got
            self.task.default_metric = "micro_f1"

    @property
    def metrics(self) -> Mapping[str, bool]:
        return self.task.metrics

    @property
    def default_metric(self) -> str:
        return self.task.default_metric

    def check(self, bins: int) -> None:
        """The trial has done that."""

    def chance_scores(self, split: Split) -> dict[str, float]:
        return self.task.chance_scores(split)

    def train(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise InputError("a predictor is trained already: only `ablate probe` takes one")

    def model(self, title: str) -> Model:
        def predict(audio: Batch) -> list[Any]:
            return [self.predictor.answers.prediction(answer, self.task.classes) for answer in self.predictor(audio)]

        return Model(self.task, predict, self.predictor.batch_size, title)

    def witness(self, stresses: Sequence[Transform]) -> str:
        """Return a digest of its answers on a few clips under each stress.

        Its weights may lie in a file that no setting names, and training it anew may change only what it withstands.
        """
        clips, random = self.corpus.splits["valid"], np.random.default_rng(0)
        count = min(max(WITNESS_CLIPS // len(stresses), 2), self.predictor.batch_size, len(clips))
        answers = []
        with clip_bar("Checking for stored runs", count * len(stresses)) as bar:
            for stress in stresses:
                answers += self.predictor(stress(clips.batch(random.choice(len(clips), count, replace=False))))
                bar.update(count)
        return fingerprint(_rounded(answers))

    def _trial(self, clips: Split) -> list[Any]:
        rows = np.linspace(0, len(clips) - 1, min(TRIAL_CLIPS, self.predictor.batch_size)).astype(int)
        audio = clips.batch(rows)
        versions = [audio, *(Noise(snr_db, seed=0)(audio) for snr_db in TRIAL_SNRS)]
        return [answer for version in versions for answer in self.predictor(version)]

    def _check_names(self, trial: list[Any], corpus: Corpus) -> None:
        named = {name for answer in trial for name in self.predictor.answers.names(answer)}
        if named and not any(class_named(name, corpus.classes) for name in named):
            raise InputError(
                f"the predictor answers {some(named)}, but the data's classes are {some(corpus.classes)}: "
                "let it return those names, or add labels=false to score it against its own answers"
            )

    def _labelled(self, corpus: Corpus, kind: str) -> Corpus:
        """Return the corpus with the model's answers on the clean clips for labels."""
        split, answers = corpus.splits["valid"], self.predictor.answers
        clips = list(split.clips)
        with clip_bar("Answers on the clean clips", len(split)) as bar:
            for rows in batches_of(split, self.predictor.batch_size):
                for row, answer in zip(rows, self.predictor(split.batch(rows)), strict=True):
                    clips[row] = answers.as_label(clips[row], answer)
                bar.update(len(rows))
        if len({repr(replace(clip, name="", speaker=None, group=None)) for clip in clips}) == 1:
            raise InputError(
                "the predictor gives every clean clip the same answer, so agreeing with it would show nothing: "
                "give clips with labels, or more varied ones"
            )
        split = replace(split, clips=clips, kind=as_kind(kind))
        classes = (*unsplit_corpus(corpus.name, split, []).classes, *[UNHEARD] * (kind in ("tags", "events")))
        return replace(corpus, classes=classes, splits=dict.fromkeys(corpus.splits, replace(split, classes=classes)))


def _built(predictor: Component, **for_ours: Any) -> Any:
    """A class is built with its arguments, and a function is given them at each call."""
    if _is_ours(predictor):
        return predictor.build(**for_ours)
    if not isinstance(predictor.locate(), type):
        function = predictor.with_arguments()
    else:
        try:
            function = predictor.build()
        except InputTypeError:
            raise
        except Exception as error:
            raise InputError(f"cannot build the predictor ({type(error).__name__}: {error})") from error
    try:
        inspect.signature(function).bind([], 0)
    except (TypeError, ValueError) as error:
        raise InputTypeError(f"the predictor cannot be called as {CALL} ({error})") from None
    return function


def _has_digits(texts: Iterable[str]) -> bool:
    return any(character.isdecimal() for text in texts for character in text)


def _is_ours(predictor: Component) -> bool:
    return predictor.target.startswith("ablate.")


def _rounded(answers: Any) -> Any:
    """Plain data that leaves out the last digits, in which a GPU's sums differ from one call to the next."""
    if isinstance(answers, Mapping):
        return _rounded(list(answers.items()))
    if isinstance(answers, list | tuple | np.ndarray):
        return [_rounded(each) for each in answers]
    return f"{answers:.3g}" if isinstance(answers, float) else repr(answers)
