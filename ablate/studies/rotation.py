"""`folds=auto`: a search that would fit itself to a few speakers or clips rotates them instead."""

from collections.abc import Iterable
from dataclasses import replace

from ablate.analysis.sampling import ENOUGH_GROUPS
from ablate.config.spec import StudySpec
from ablate.data import Corpus
from ablate.errors import InputError
from ablate.studies.preflight import check_rotates
from ablate.studies.setup import Setup

ENOUGH_CLIPS = 1000  # with fewer, the choice of clips moves a gain by about a point
FOLD_COUNTS = (4, 3)  # more would not each get a round of the usual budget, and two would halve the training split


def with_auto_folds(spec: StudySpec, setup: Setup, deciding: Iterable[str]) -> StudySpec:
    """A validation split that the user chose stays as it is, since it may stand for where the model will be used."""
    is_our_loader = spec.setup.data.target.startswith("ablate.")  # a user's may have changed the splits of ours
    if not (setup.corpus.may_rotate and is_our_loader):
        return spec
    valid = setup.corpus.splits["valid"]
    has_few_groups = 0 < valid.group_count < ENOUGH_GROUPS
    if len(valid) >= ENOUGH_CLIPS and not has_few_groups:
        return spec
    for folds in FOLD_COUNTS:
        note = f"The validation split is small, so the search rotates it with the training split, in {folds} folds."
        rotating = replace(spec, folds=folds, notes=(*spec.notes, f"{note} folds=1 keeps it as it is."))
        if _can_rotate(rotating, setup, deciding):
            return rotating
    return spec


def _can_rotate(spec: StudySpec, setup: Setup, deciding: Iterable[str]) -> bool:
    try:
        check_rotates(spec, deciding)
        folds = (setup.fold(fold, spec.folds) for fold in range(spec.folds))
        return all(_is_even(fold.corpus, spec.folds) and fold.about for fold in folds)  # `about` scores the fold
    except InputError:
        return False


def _is_even(fold: Corpus, folds: int) -> bool:
    """One speaker with most of the clips would leave a fold little to train on, and the others little to score."""
    splits = (fold.made_from[0] if fold.made_from else fold).splits
    share = len(splits["valid"]) / (len(splits["train"]) + len(splits["valid"]))
    return 1 / (2 * folds) <= share <= 1 / 2
