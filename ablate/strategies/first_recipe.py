"""The recipe that a probe's findings suggest, before anything is trained with it."""

from collections.abc import Mapping
from dataclasses import replace

from ablate.analysis.stresses import Break, Stresses
from ablate.config.spec import PartSpec, Spec
from ablate.experiment.setup import scaled
from ablate.strategies.dials import Rungs

MOST_EXTRAS = 2  # weak points that it takes besides the preset's groups, as every corruption costs on clean audio
WEAK_SHARE = 0.6  # of the clips, for the preset's noise or room where that is a weak point


def first_recipe(found: Stresses, rungs: Mapping[str, Rungs], spec: Spec) -> list[PartSpec]:
    """The reference model starts from the preset. A user's model has had its own training, and gets what it lacks."""
    weak, is_own_model = {each.group: each for each in found.breaks if each.is_clear}, bool(spec.setup.predictor)
    preset = spec.preset
    matched = {part.group: part for part in spec.matched_parts if found.lesson(part.group) != "changes labels"}
    levels = {group: _level(found, group, rungs[group], weak.get(group), is_own_model) for group in found.curves}
    usual = [group for group in found.curves if group in preset and (group in weak or not is_own_model)]
    extras = [group for group in weak if group not in preset and group not in matched and levels[group]]
    if spec.usual_candidates:  # a site says which of them matter, and our small model breaks on nearly all in the end
        early = [group for group in extras if is_own_model or weak[group].level <= rungs[group].usual]
        # The preset has left out on purpose what could change this task's labels, as a shift cuts words off.
        extras = (
            [] if spec.setup.site else [group for group in early if not rungs[group].may_change_labels][:MOST_EXTRAS]
        )
    parts: dict[str, PartSpec | None] = {}
    for group in [*usual, *extras]:
        each, is_too_strong = rungs[group], found.lesson(group) in ("changes labels", "hides labels")
        given = scaled(each.given, preset[group]) if each.given and group in preset and not is_own_model else None
        if given and each.may_change_labels:
            parts[group] = (
                None if found.is_forbidden(group) else within_labels(found, group, replace(each, given=given))
            )
        elif given and not is_too_strong:
            parts[group] = given
        elif levels[group]:
            part = each.ranges[levels[group] - 1]
            is_urgent = group in weak and group in preset and not each.may_change_labels
            share = max(part.config.get("p", 1), WEAK_SHARE * is_urgent)
            parts[group] = replace(part, config=part.config | {"p": share}, overrides=())
    return list(filter(None, (parts | matched).values()))


def within_labels(found: Stresses, group: str, rungs: Rungs) -> PartSpec | None:
    """Return the given part, weakened until a model that never heard it still reads the labels, if it can be."""
    assert rungs.given and rungs.dial
    if (safe := found.safe_range(group)) >= rungs.given_level:
        return rungs.given
    narrower = {rungs.dial.key: rungs.ranges[safe - 1].config[rungs.dial.key]}
    return replace(rungs.given, config=rungs.given.config | narrower, overrides=()) if safe else None


def _level(found: Stresses, group: str, rungs: Rungs, weak: Break | None, is_own_model: bool) -> int:
    """Return the strength to train up to, or 0 to leave the group out."""
    past_the_break = max(rungs.usual, weak.next_level if weak else 0)
    if not rungs.may_change_labels:
        is_too_strong = found.lesson(group) in ("changes labels", "hides labels")
        return found.taught[group].level - 1 if is_too_strong else past_the_break
    if not is_own_model:  # that a change can be learnt does not show that it helps: a shift costs short clips dearly
        return 0 if found.is_forbidden(group) else min(rungs.usual, found.safe_level(group))
    # It cannot be taught. But where it still gets most clips right, the change cannot have altered their labels.
    if found.safe_level(group) >= rungs.usual:
        return past_the_break
    return min(rungs.usual, (found.lost_level(group) or len(rungs.tests) + 1) - 1)
