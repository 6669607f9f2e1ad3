"""Before any run starts: fit the spec to its data, check what can be checked, and say what the data is."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from ablate.config.goal import check_choice
from ablate.config.matched import SITE, as_measured
from ablate.config.spec import PartSpec, Spec
from ablate.data import outline
from ablate.errors import InputError
from ablate.experiment.doubts import KEEP_RATINGS
from ablate.experiment.length import enough_epochs
from ablate.experiment.rotation import check_rotates
from ablate.experiment.setup import Setup, identify, load_setup
from ablate.records import PartRecord
from ablate.report import site as site_report
from ablate.training import kept

log = logging.getLogger(__name__)


def fitted_to_data(spec: Spec) -> Spec:
    """Returns the spec with all that only its data can settle. Until then, a site's parts cannot be built."""
    for part in spec.parts:
        if part.option != SITE:
            identify(part)  # its mistakes show before the data, which is slow to load
    return _sparing_ratings(with_site_measured(with_enough_epochs(spec)))


def with_enough_epochs(spec: Spec) -> Spec:
    if spec.epochs_from == "user":
        return spec
    return spec.with_epochs(max(spec.setup.train.epochs, enough_epochs(spec.setup, load_setup(spec.setup).corpus)))


def candidates_of(spec: Spec) -> Sequence[PartSpec]:
    if not spec.parts:
        raise InputError("the site calls for none of the augmentations that are on, so there is nothing to study")
    return spec.parts


def with_site_measured(spec: Spec) -> Spec:
    if not (spec.setup.site and (site := load_setup(spec.setup).site)):
        return spec
    parts = tuple(filter(None, (as_measured(part, site.training) for part in spec.parts)))
    matched = {*spec.matched, *(part.group for part in parts if part.option == SITE)}
    return replace(spec, parts=parts, matched=tuple(sorted(matched)))


def _sparing_ratings(spec: Spec) -> Spec:
    """Where the labels rate the sound, the spec without the corruptions that the user did not ask for."""
    if not load_setup(spec.setup).rates_sound:
        return spec
    conditions = {name: each for name, each in spec.setup.conditions.items() if name not in spec.usual_conditions}
    parts = tuple(part for part in spec.parts if part.group in KEEP_RATINGS or not spec.usual_candidates)
    if spec.parts and not parts:
        raise InputError("the labels may rate the sound, which every usual candidate changes: name yours in candidates")
    note = (
        "The labels may rate the sound itself, so nothing that you did not ask for corrupts a clip in training or in "
        "a condition. If they do not, add task.rates_sound=false."
    )
    return replace(spec, setup=replace(spec.setup, conditions=conditions), parts=parts, notes=(*spec.notes, note))


def check_and_describe(spec: Spec, setup: Setup, parts: Sequence[PartRecord]) -> None:
    if spec.goal.metric is not None and setup.trainer.metrics is not None:
        check_choice("metric", spec.goal.metric, list(setup.trainer.metrics))
    if (named := set(spec.goal.named_conditions) - {"clean"}) and not setup.trainer.scores_conditions:
        raise InputError(f"the condition {min(named)} needs a trainer that takes `conditions` and scores them")
    if setup.about["percent"]:
        spec.goal.check_fractions()
    check_rotates(spec)
    kept.bound()
    if spec.launcher.engine not in ("slurm", "local"):  # a cluster's nodes may have GPUs that this machine lacks
        spec.setup.train.torch_device()
    for fold in range(spec.folds):
        setup.fold(fold, spec.folds).transforms([], seed=None)
    setup.trainer.check(spec.setup.features.bins * setup.corpus.channels)
    warnings = dict.fromkeys(warning for arm in ([], *([part] for part in parts)) for warning in setup.check(arm))
    for line in ["\n  ".join(outline(setup.corpus)), *spec.notes]:
        log.info(line)
    if setup.site:
        log.info("\n%s\n", site_report.as_text(setup.site.profile))
    for warning in [*spec.warnings, *setup.about["warnings"], *warnings]:
        log.warning(warning)
