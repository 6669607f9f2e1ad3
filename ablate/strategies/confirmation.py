"""The finalists again, with fresh seeds on the test split. Where that says too little, validation data joins it."""

import itertools
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace

from ablate.analysis.arms import BASELINE, RECIPE
from ablate.analysis.heldout import ENOUGH_GROUPS
from ablate.analysis.measurements import CONFIRM
from ablate.config.spec import Spec
from ablate.designs.question import MOST_SEEDS
from ablate.experiment.jobs import Request
from ablate.experiment.loop import Experiment, Rounds
from ablate.experiment.rotation import deciding_conditions
from ablate.experiment.setup import Setup

VALIDATION_SEEDS = 2  # where a user's trainer has to train again to be scored on the validation split


def confirmation(seeds: int, experiment: Experiment, *, joined: bool = True, seen: Container[str] = ()) -> Rounds:
    """`seen` are the keys of runs that may not count as fresh. Without `joined`, no further model is trained."""
    spec, setup = experiment.spec, experiment.setup
    if len(experiment.plan.finalists) < 2:
        return
    is_rescored = spec.folds == 1 and setup.scores_examples and has_few_test_groups(spec, setup)
    fresh = list(itertools.islice(_fresh_seeds(experiment, seen), seeds))
    tests = [
        replace(request, split=setup.final_split, keeps_model=is_rescored)
        for seed in fresh
        for request in _finalists(experiment, seed)
    ]
    folds = joining_folds(spec, setup) if joined else []
    yield [*tests, *(run for turn, fold in enumerate(folds) for run in _finalists(experiment, fresh[0] + turn, fold))]
    if is_rescored:
        yield [replace(test, split="valid", parent=test, trains=False, keeps_model=False) for test in tests]


def joining_folds(spec: Spec, setup: Setup) -> Sequence[int | None]:
    """The fold of each further model that a finalist trains, to be scored on validation data.

    A few test groups cannot say what others would gain. Nor can a test split whose examples have no scores, but one
    that is far larger than a fold must not count as one fold among many.
    """
    if spec.folds > 1:
        train, valid, test = (len(setup.corpus.splits[name]) for name in ("train", "valid", "test"))
        is_like_a_fold = test <= 2 * (train + valid) / spec.folds
        joins = has_few_test_groups(spec, setup) or (is_like_a_fold and not setup.scores_examples)
        return range(spec.folds) if joins else []
    return [None] * VALIDATION_SEEDS if has_few_test_groups(spec, setup) and not setup.scores_examples else []


def has_few_test_groups(spec: Spec, setup: Setup) -> bool:
    groups = setup.about["groups"]
    return bool(groups) and any(0 < groups[name]["test"] < ENOUGH_GROUPS for name in deciding_conditions(spec))


def _finalists(experiment: Experiment, seed: int, fold: int | None = None) -> list[Request]:
    plan = experiment.plan
    return [
        Request(
            plan.arm_named(arm),
            seed,
            CONFIRM,
            fold,
            label=name,
            role=name if plan.ladders or name == BASELINE else RECIPE,
        )
        for name, arm in plan.finalists.items()
    ]


def _fresh_seeds(experiment: Experiment, seen: Container[str]) -> Iterator[int]:
    """They start where no search can reach. Every confirmation has the baseline, so its key tells which are taken."""
    baseline, split = experiment.plan.arm_named(BASELINE), experiment.setup.final_split
    for seed in itertools.count(experiment.spec.seed + MOST_SEEDS):
        if experiment.record_of(Request(baseline, seed, split=split)).key not in seen:
            yield seed
