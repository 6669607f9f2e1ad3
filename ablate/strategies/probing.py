"""A probe: score one model under each augmentation, teach it those that defeat it, and draft a recipe."""

import math
from collections.abc import Generator, Mapping, Sequence
from dataclasses import replace

from ablate.analysis.arms import BASELINE
from ablate.analysis.measurements import PROBED, TAUGHT
from ablate.analysis.stresses import Stresses
from ablate.config.spec import PartSpec
from ablate.config.transforms import config_of
from ablate.experiment import probes
from ablate.experiment.arms import Arm
from ablate.experiment.doubts import KEEP_RATINGS
from ablate.experiment.jobs import Request
from ablate.experiment.length import going_on, steps_per_epoch
from ablate.experiment.loop import Experiment, Rounds
from ablate.experiment.predictor import OwnModel
from ablate.experiment.setup import identify, transform_of
from ablate.experiment.work import stress_of
from ablate.records import RunRecord
from ablate.strategies.dials import Rungs
from ablate.strategies.first_recipe import first_recipe

LESSON_STEPS = 150  # at the least: a lesson that fails for being short would blame the augmentation


def probing(rungs: Mapping[str, Rungs], experiment: Experiment) -> Rounds:
    spec, child = experiment.spec, (yield from stressing(rungs, experiment))
    if child.parent:
        lesson = going_on(spec, math.ceil(LESSON_STEPS / steps_per_epoch(spec.setup, experiment.setup.corpus)))
        found, child = findings(experiment), replace(child, phase=TAUGHT, spec=lesson, remark="taught")
        lost = {group: level for group in found.curves if (level := found.lost_level(group))}
        yield [_teaching(child, group, rungs[group], level) for group, level in lost.items()]
    found = findings(experiment)
    specs = first_recipe(found, rungs, spec) if found.beats_chance else []
    parts = [identify(each) for each in specs if each.group in KEEP_RATINGS or not experiment.setup.rates_sound]
    experiment.revise(
        candidates={part["group"]: part for part in parts},
        in_words={part["group"]: transform_of(part).in_words() for part in parts},
        recipe=config_of(experiment.setup.transforms(parts, seed=None)) if parts else None,
    )


def stressing(
    rungs: Mapping[str, Rungs], experiment: Experiment
) -> Generator[Sequence[Request], list[RunRecord], Request]:
    """Score one model as it is and at each strength. Return a request for a further run of that model."""
    spec, is_ours = experiment.spec, not experiment.spec.setup.predictor
    clean = Request(Arm(BASELINE, ()), spec.seed, PROBED, trains=is_ours, keeps_model=is_ours, spec=spec, stresses=())
    if isinstance(model := experiment.setup.trainer, OwnModel):
        stresses = [stress_of(part, spec.seed) for each in rungs.values() for part in each.tests]
        clean = replace(clean, witness=model.witness(stresses))
    yield [clean]  # if it fails, so does the experiment
    child = replace(clean, parent=clean if is_ours else None, keeps_model=False)
    yield [replace(child, arm=Arm(group, ()), trains=False, stresses=each.tests) for group, each in rungs.items()]
    return child


def findings(experiment: Experiment) -> Stresses:
    return probes.stresses_of(experiment.stored, experiment.plan, experiment.results)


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
