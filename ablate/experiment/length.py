"""How long to train. Augmentation slows learning, so runs that are too short reverse its verdicts."""

import math
from dataclasses import replace

from ablate.config.pretrained import checkpoint_of
from ablate.config.spec import SetupSpec, Spec
from ablate.data import Corpus

# Training is long enough at the first of these that it reaches.
ENOUGH_STEPS, ENOUGH_SECONDS_OF_AUDIO, ENOUGH_EPOCHS = 900, 40_000, 100
TOO_SHORT = 2 / 3  # of that
FURTHER_EPOCHS, FURTHER_RATE = 1 / 6, 0.6  # for a trained model to go on, as shares of what it was trained with
FEWEST_FURTHER_STEPS = 40  # in fewer, it neither learns an augmentation nor forgets one


def enough_epochs(spec: SetupSpec, corpus: Corpus) -> int:
    """Return the epochs that a model needs from scratch, or 0 where that does not apply."""
    if spec.trainer or spec.predictor or checkpoint_of(spec.model) or corpus.synthetic:
        return 0
    train = corpus.splits["train"]
    steps, seconds = steps_per_epoch(spec, corpus), train.lengths.sum() / train.sample_rate
    return math.ceil(min(ENOUGH_STEPS / steps, ENOUGH_SECONDS_OF_AUDIO / seconds, ENOUGH_EPOCHS))


def doubts_of(spec: SetupSpec, corpus: Corpus) -> dict[str, str]:
    enough = enough_epochs(spec, corpus)
    return {"short runs": str(enough)} if spec.train.epochs < TOO_SHORT * enough else {}


def going_on(spec: Spec, fewest_epochs: int = 1) -> Spec:
    """Return the spec of a run that continues a model which was trained with this one."""
    usual = spec.setup.train
    epochs = min(max(math.ceil(FURTHER_EPOCHS * usual.epochs), fewest_epochs), usual.epochs)
    train = replace(usual, epochs=epochs, learning_rate=FURTHER_RATE * usual.learning_rate)
    return replace(spec, setup=replace(spec.setup, train=train))


def can_go_on(spec: Spec, corpus: Corpus) -> bool:
    """Whether a run that only continues a model is long enough to stand for a full one."""
    return going_on(spec).setup.train.epochs * steps_per_epoch(spec.setup, corpus) >= FEWEST_FURTHER_STEPS


def steps_per_epoch(spec: SetupSpec, corpus: Corpus) -> int:
    return math.ceil(len(corpus.splits["train"]) / spec.train.batch_size)
