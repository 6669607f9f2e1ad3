"""A tune's opening: probe an unaugmented model, and weaken the parts of the preset that change the labels."""

import logging
from collections.abc import Sequence

from ablate.analysis.arms import group_of, parts_of
from ablate.config.spec import PartSpec
from ablate.experiment import publishing
from ablate.experiment.jobs import Request
from ablate.experiment.loop import Experiment, Rounds
from ablate.experiment.setup import scaled
from ablate.strategies.dials import Rungs, dial_of, rungs_of
from ablate.strategies.first_recipe import within_labels
from ablate.strategies.ladders import with_ladders
from ablate.strategies.probing import findings, stressing

log = logging.getLogger(__name__)


def risky_rungs(parts: Sequence[PartSpec], experiment: Experiment) -> dict[str, Rungs]:
    """Return the strengths of the default's parts that could change a label, and that one number sets."""
    spec, groups, found = experiment.spec, [part.group for part in parts], {}
    for part in parts if experiment.setup.scores_examples else ():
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
    fitted = {group: within_labels(found, group, rungs[group]) for group in found.curves if found.beats_chance}
    changed = {group: part for group, part in fitted.items() if part != rungs[group].given}
    kept = [changed.get(part.group, part) for part in spec.parts]
    # The user's own candidates stay on their ladders, where a search may still take them up.
    parts = [new or old for new, old in zip(kept, spec.parts, strict=True) if new or not spec.usual_candidates]
    strengths = {**spec.preset, **dict.fromkeys([*spec.matched, *changed], 1)}
    default = {group: factor for group, factor in strengths.items() if changed.get(group, True)}
    experiment.plan = with_ladders(experiment.plan, parts or spec.parts, default)
    experiment.revise(fitted={group: "weakened" if part else "left out" for group, part in changed.items()})
    _offer_default(experiment)


def _offer_default(experiment: Experiment) -> None:
    plan = experiment.plan
    arm = plan.arm_at(plan.default_levels)
    words = {group_of(name): plan.in_words[name] for name in parts_of(arm.name)}
    words |= {group: "left out, as the labels may not survive it" for group in plan.fitted if group not in words}
    lines = [f"\n  {group}: {text}" for group, text in words.items()]
    file = publishing.offer_default(experiment.name, experiment.record_of(Request(arm, experiment.spec.seed)))
    log.info("A first recipe, not yet confirmed%s:%s\n", f", is in {file.as_posix()}" if file else "", "".join(lines))
