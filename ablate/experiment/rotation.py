"""Which held-out clips an experiment scores on, so that its answer does not rest on a few speakers or clips."""

from collections.abc import Sequence
from dataclasses import replace

from ablate.analysis.heldout import ENOUGH_GROUPS
from ablate.config.spec import Spec
from ablate.data import Corpus
from ablate.errors import InputError
from ablate.experiment.setup import Setup

ENOUGH_CLIPS = 1000  # with fewer, the choice of clips moves a gain by about a point


def with_auto_folds(spec: Spec, setup: Setup, counts: Sequence[int]) -> Spec:
    """A validation split that the user chose stays as it is, since it may stand for where the model will be used."""
    is_our_loader = spec.setup.data.target.startswith("ablate.")  # a user's may have changed the splits of ours
    if not (spec.auto_folds and setup.corpus.may_rotate and is_our_loader):
        return spec
    valid = setup.corpus.splits["valid"]
    is_small = len(valid) < ENOUGH_CLIPS or 0 < valid.group_count < ENOUGH_GROUPS
    return with_folds(spec, setup, counts) if is_small else spec


def with_folds(spec: Spec, setup: Setup, counts: Sequence[int]) -> Spec:
    """The spec with the first of these numbers of folds that the data allows, or else as it is."""
    rotating = (replace(spec, folds=folds) for folds in counts if not spec.setup.runs_script)
    return next((each for each in rotating if _can_rotate(each, setup)), spec)


def deciding_conditions(spec: Spec) -> list[str]:
    return list(spec.goal.weights_among(["clean", *spec.setup.conditions]))


def check_rotates(spec: Spec) -> None:
    """Folds deal out the corpus's speakers. Intervals on other recordings would claim a variation that they lack."""
    for condition in deciding_conditions(spec) if spec.folds > 1 else ():
        if spec.setup.conditions.get(condition, {}).get("path"):
            raise InputError(f"folds cannot rotate the speakers of conditions.{condition}: leave it out of target")


def _can_rotate(spec: Spec, setup: Setup) -> bool:
    try:
        check_rotates(spec)
        folds = (setup.fold(fold, spec.folds) for fold in range(spec.folds))
        return all(_is_even(fold.corpus, spec.folds) and fold.about for fold in folds)  # `about` scores the fold
    except InputError:
        return False


def _is_even(fold: Corpus, folds: int) -> bool:
    """One speaker with most of the clips would leave a fold little to train on, and the others little to score."""
    splits = (fold.made_from[0] if fold.made_from else fold).splits
    share = len(splits["valid"]) / (len(splits["train"]) + len(splits["valid"]))
    return 1 / (2 * folds) <= share <= 1 / 2
