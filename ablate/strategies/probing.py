"""A probe: score one model under each augmentation, teach it those that defeat it, and draft a recipe."""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace

from ablate.analysis.arms import BASELINE
from ablate.analysis.measurements import PROBED, TAUGHT
from ablate.analysis.stresses import Stresses
from ablate.config.spec import PartSpec, Spec
from ablate.config.transforms import config_of
from ablate.experiment import probes
from ablate.experiment.arms import Arm
from ablate.experiment.doubts import KEEP_RATINGS
from ablate.experiment.jobs import Request
from ablate.experiment.loop import Experiment, Rounds
from ablate.experiment.setup import Setup, identify, transform_of
from ablate.strategies.dials import Rungs

TRAINING_STEPS = 900  # after fewer, a small model's weak points are those of an untrained one
TEACHING_STEPS, TEACHING_RATE = 150, 0.6  # the latter as a share of the learning rate
MOST_EXTRAS = 2  # weak points that the recipe takes besides the preset's, as every corruption costs on clean audio
WEAK_SHARE = 0.6  # of the clips, for a part of the preset that is a weak point


def probing(rungs: Mapping[str, Rungs], preset: Collection[str], experiment: Experiment) -> Rounds:
    spec, is_ours = experiment.spec, not experiment.spec.setup.predictor
    clean = Request(Arm(BASELINE, ()), spec.seed, PROBED, trains=is_ours, keeps_model=is_ours, spec=spec, stresses=())
    (run,) = yield [clean]
    if run.status != "finished":
        return
    child = replace(clean, parent=clean if is_ours else None, keeps_model=False)
    yield [replace(child, arm=Arm(group, ()), trains=False, stresses=each.tests) for group, each in rungs.items()]
    if is_ours:
        found = probes.stresses_of(experiment.stored, experiment.plan, experiment.results)
        child = replace(child, phase=TAUGHT, spec=_for_teaching(spec, experiment.setup), remark="taught")
        lost = {group: level for group in found.curves if (level := found.lost_level(group))}
        yield [_teaching(child, group, rungs[group], level) for group, level in lost.items()]
    found = probes.stresses_of(experiment.stored, experiment.plan, experiment.results)
    specs = first_recipe(found, rungs, preset, spec) if found.beats_chance else []
    parts = [identify(each) for each in specs if each.group in KEEP_RATINGS or not experiment.setup.rates_sound]
    experiment.revise(
        candidates={part["group"]: part for part in parts},
        in_words={part["group"]: transform_of(part).in_words() for part in parts},
        recipe=config_of(experiment.setup.transforms(parts, seed=None)) if parts else None,
    )


def epochs_for(steps: int, spec: Spec, setup: Setup) -> int:
    return math.ceil(steps / math.ceil(len(setup.corpus.splits["train"]) / spec.setup.train.batch_size))


def first_recipe(found: Stresses, rungs: Mapping[str, Rungs], preset: Collection[str], spec: Spec) -> list[PartSpec]:
    """The reference model starts from the preset. A user's model has had its own training, and gets what it lacks."""
    weak = {each.group: each for each in found.breaks if each.is_clear}
    matched = {part.group: part for part in spec.matched_parts if found.lesson(part.group) != "changes labels"}
    usual = [group for group in found.curves if group in preset and (group in weak or not spec.setup.predictor)]
    extras = [group for group in weak if group not in preset and group not in matched]
    if spec.usual_candidates:  # a site says which of them matter, and otherwise those do that come early
        extras = [] if spec.setup.site else [each for each in extras if weak[each].level <= rungs[each].usual]
        extras = extras[:MOST_EXTRAS]
    parts = {}
    for group in [*usual, *extras]:
        dial, level = rungs[group].dial, rungs[group].usual
        if dial is None or dial.varies_the_source:
            level = min(level, _level_that_keeps_labels(found, group, trusting=bool(spec.setup.predictor)))
        elif found.lesson(group) in ("changes labels", "hides labels"):
            level = found.taught[group].level - 1
        elif group in weak:
            level = max(level, weak[group].next_level)
        if level:
            part = rungs[group].ranges[level - 1]
            is_urgent = group in weak and group in preset and dial is not None and not dial.varies_the_source
            share = max(part.config.get("p", 1), WEAK_SHARE * is_urgent)
            parts[group] = replace(part, config=part.config | {"p": share}, overrides=())
    return list((parts | matched).values())


def _level_that_keeps_labels(found: Stresses, group: str, *, trusting: bool) -> int:
    """A model that cannot be taught is `trusted`: where it still gets most clips right, their labels hold."""
    if found.is_forbidden(group):
        return 0
    if found.lesson(group) == "learnt":
        return found.taught[group].level
    return (found.lost_level(group) or len(found.curves[group]) + 1) - 1 if trusting else found.safe_level(group)


def _for_teaching(spec: Spec, setup: Setup) -> Spec:
    usual = spec.setup.train
    epochs = min(epochs_for(TEACHING_STEPS, spec, setup), usual.epochs)
    train = replace(usual, epochs=epochs, learning_rate=TEACHING_RATE * usual.learning_rate)
    return replace(spec, setup=replace(spec.setup, train=train))


def _teaching(child: Request, group: str, rungs: Rungs, level: int) -> Request:
    """A lesson reaches a level further: at `level`, clips may only have moved to the border of their class.

    A change of the source is taught at that strength alone, in both directions. With milder ones beside it, the model
    could learn to undo it from the traces that it leaves, and so pass although the labels are wrong.
    """
    dial, further = rungs.dial, min(level + 1, len(rungs.tests))
    test, ranged = rungs.tests[level - 1], {}
    if dial and dial.varies_the_source:
        test = rungs.tests[further - 1]
        ranged = {dial.key: "|".join(map(str, dial.up_to(dial.values[further - 1])))} if dial.is_one_way else {}
    elif dial:
        ranged = {dial.key: dial.up_to(dial.values[further - 1])}
    part = identify(PartSpec(group, "taught", test["config"] | ranged, ()))
    return replace(child, arm=Arm(group, (part,)), stresses=[test])
