"""A tune's opening: probe an unaugmented model, and weaken the parts of the preset that change the labels."""

import logging

from ablate.analysis.arms import group_of, parts_of
from ablate.experiment import publishing
from ablate.experiment.jobs import Request
from ablate.experiment.loop import Experiment, Rounds
from ablate.experiment.setup import scaled
from ablate.strategies.dials import Rungs, dial_of, rungs_of
from ablate.strategies.first_recipe import within_labels
from ablate.strategies.ladders import with_ladders
from ablate.strategies.probing import findings, stressing

log = logging.getLogger(__name__)


def risky_rungs(experiment: Experiment) -> dict[str, Rungs]:
    """Return the strengths of the default's parts that could change a label, and that one number sets."""
    spec, found = experiment.spec, {}
    groups = [part.group for part in spec.parts]
    for part in spec.parts if experiment.setup.scores_examples else ():
        if part.group in spec.preset and part.group not in spec.matched and groups.count(part.group) == 1:
            dial = dial_of(part.config, rate := experiment.setup.corpus.sample_rate)
            if dial and dial.varies_the_source:
                found[part.group] = rungs_of([scaled(part, spec.preset[part.group])], rate)
    return {group: rungs for group, rungs in found.items() if rungs.given}


def fitting(rungs: dict[str, Rungs], experiment: Experiment) -> Rounds:
    """Make the fitted preset the default. Each ladder is then built around its fitted part."""
    spec = experiment.spec
    tried = {group: each.up_to_given() for group, each in rungs.items()}
    experiment.revise(scales={group: each.scale for group, each in tried.items()})
    yield from stressing(tried, experiment)
    found = findings(experiment)
    if not found.beats_chance:
        log.info("The probe's model does not beat chance, so there is no first recipe yet.")
        return
    fitted = {group: within_labels(found, group, rungs[group]) for group in found.curves}
    weakened = {group: part for group, part in fitted.items() if part and part != rungs[group].given}
    left_out = [group for group, part in fitted.items() if part is None]
    # A candidate that the user named stays on its ladder, where a search may still take it up.
    hopeless = left_out if spec.usual_candidates else []
    parts = [weakened.get(part.group, part) for part in spec.parts if part.group not in hopeless]
    strengths = spec.default_strengths | dict.fromkeys(weakened, 1)
    default = {group: factor for group, factor in strengths.items() if group not in left_out}
    experiment.plan = with_ladders(experiment.plan, parts or spec.parts, default)
    untested = [group for group in rungs if group not in found.curves]
    outcomes = {"weakened": weakened, "left out": left_out, "untested": untested}
    experiment.revise(fitted={group: how for how, groups in outcomes.items() for group in groups})
    _offer_default(experiment)


def _offer_default(experiment: Experiment) -> None:
    plan = experiment.plan
    arm = plan.arm_at(plan.default_levels)
    words = {group_of(name): plan.in_words[name] for name in parts_of(arm.name)}
    words |= {group: "left out, as the labels may not survive it" for group in plan.fitted if group not in words}
    lines = [f"\n  {group}: {text}" for group, text in words.items()]
    file = publishing.offer_default(experiment.name, experiment.record_of(Request(arm, experiment.spec.seed)))
    log.info("A first recipe, not yet confirmed%s:%s\n", f", is in {file.as_posix()}" if file else "", "".join(lines))
