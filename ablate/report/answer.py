"""The answer in plain sentences: what to use, what helps, what hurts and which pairs cancel."""

import math
from collections.abc import Iterable, Iterator

from ablate.analysis import BASELINE, Effect
from ablate.report.document import Note
from ablate.report.findings import Findings
from ablate.report.wording import count, few_test_groups, listing, on_these, uses_of_test_split

PAIR_LEADS = {"cancels": "Pairs that cancel", "synergy": "Pairs with synergy", "overlaps": "Pairs that overlap"}


def advice(found: Findings) -> Note:
    """What to use. Only a confirmed gain is called one."""
    study, units, recipe = found.study, found.units, found.recipe
    if not found.learnt:
        return Note(
            f"Its {study.metric} is {units.amount(found.mean(BASELINE, condition='clean'))}, and always giving the "
            f"same answer scores {units.amount(study.trivial_score or 0)}: no clear lead, given how much its runs "
            "vary. Check the labels, train for longer, or add data or seeds.",
            "No verdicts: the baseline does not beat a constant guess.",
            verdict="hurts",
        )
    if recipe is None and not study.finished:
        return Note("The search has not ended.", "No recipe yet.")
    if recipe is None and math.isnan(found.mean(BASELINE)):
        return Note("No run of the baseline has finished, so there is nothing to compare with.", "No recipe.")
    if recipe is None:
        score = f"{study.target} {study.metric} is {units.amount(found.mean(BASELINE))}"
        return Note(
            f"The baseline's {score}, and no other arm has two or more runs, most of them finished.", "No recipe."
        )
    if recipe == BASELINE and found.mean(BASELINE) == (1 if study.higher_is_better else 0):
        return Note(
            f"Its {study.metric} on {study.target} is already {units.amount(found.mean(BASELINE))}. If that is the "
            "best possible, only harder data or another target can show a gain.",
            "Keep the baseline.",
        )
    if recipe == BASELINE:
        return Note(
            f"Nothing that was tried beat its {study.metric} of {units.amount(found.mean(BASELINE))} on "
            f"{study.target} by more than the margin, {units.margin(found.analysis.margin)}."
            + " More seeds could still show a gain."
            * any(e.high > e.margin for e in found.ranked),
            "Keep the baseline.",
        )
    if study.target not in found.confirmations:
        return Note(
            "The scores that picked it also flatter it, and it has no runs on a test split with fresh seeds.",
            f"{recipe} looks best, but is not confirmed.",
        )
    effect = found.confirmations[study.target].effect
    before, after = (units.amount(found.mean(arm, "confirm")) for arm in (BASELINE, recipe))
    leads = {
        "helps": f"Use {recipe}.",
        "hurts": f"Keep the baseline: {recipe} won the search, but hurt on the test split.",
        "no effect": f"Keep the baseline: {recipe} won the search, but had no effect on the test split.",
        "unclear": f"{recipe} is the best guess, but its gain is not confirmed.",
    }
    interval = effect.why or f"{units.level} interval {units.interval(effect.low, effect.high)}"
    text = (
        f"On the test split, with {count(effect.seeds, 'fresh seed')}, {study.target} {study.metric} went "
        f"from {before} to {after}: a gain of {units.gain(effect.gain)}{units.suffix} ({interval})."
    )
    sentences = [text, _few_in_test_split(found), uses_of_test_split(study.test_uses)]
    return Note(" ".join(filter(None, sentences)), leads[effect.verdict], verdict=effect.verdict)


def _few_in_test_split(found: Findings) -> str:
    """In a study that recorded no groups, the per-example scores may know them."""
    study, sampling = found.study, found.confirmations[found.study.target].sampling
    if "test" in study.groups:
        return few_test_groups(study.groups, study.group_word)
    if sampling and sampling.groups and not sampling.by_group:
        few = "one speaker or group" if sampling.groups == 1 else f"{sampling.groups} speakers or groups"
        return f"That split holds {few}, too few to say what others would gain."
    return ""


def headline_gain(found: Findings) -> str:
    """The confirmed gain, for the list of studies."""
    if not found.learnt:
        return "no better than a constant guess"
    if confirmation := found.confirmations.get(found.study.target):
        effect = confirmation.effect
        if found.advised == BASELINE:
            return f"none: {effect.arm} failed confirmation"
        return f"{found.study.metric} {found.units.effect(effect)}, {effect.verdict}"
    return "" if found.recipe in (None, BASELINE) else "not confirmed"


def gains_heading(found: Findings, condition: str = "") -> str:
    study, unit = found.study, found.units.suffix.strip()
    where, folds = " on validation" if study.trained_here else "", found.criteria.folds
    scope = f"across {folds} folds" if folds > 1 else on_these(study.groups.get("valid", 0), study.group_word)
    metric = f"{condition} {study.metric} ({'higher' if study.higher_is_better else 'lower'} is better)".lstrip()
    return (
        f"Gains in {metric}{where}{f', in {unit}' * bool(unit)}, {found.comparison.meaning}{f', {scope}' * bool(scope)}"
    )


def verdicts(found: Findings) -> Iterator[Note]:
    if not found.learnt or not found.ranked:
        return
    yield Note(f"{gains_heading(found, found.study.target)}:")
    for verdict in ("helps", "hurts", "no effect", "unclear"):
        effects = _with_verdict(found.ranked, verdict)
        reasons = "".join(f" No interval where {why}." for why in dict.fromkeys(e.why for e in effects) if why)
        if effects or verdict in ("helps", "hurts"):
            text = _gains(found, effects) or "none shown"
            yield Note(f"{text}.{reasons}", f"{verdict.capitalize()}:", verdict=verdict if effects else "")
    yield from _pairs(found)
    for condition, analysis in list(found.analyses.items())[1:]:
        settled = {verdict: _with_verdict(analysis.gains, verdict) for verdict in ("helps", "hurts")}
        text = "; ".join(f"{verdict}: {_gains(found, effects)}" for verdict, effects in settled.items() if effects)
        yield Note(f"{text or 'nothing is shown to help or hurt'}.", f"In the {condition} condition,")


def _pairs(found: Findings) -> Iterator[Note]:
    pairs = found.analysis.pairs
    tag = " (exploratory)" if found.comparison.pair_caveat else ""
    for verdict, lead in {**PAIR_LEADS, "stacks": "Pairs that stack"}.items():
        names = [f"{pair.first}+{pair.second}" for pair in pairs if pair.verdict == verdict]
        if names:
            yield Note(f"{listing(names)}.", f"{lead}{tag}:", verdict=verdict)
        elif pairs and verdict == "cancels":
            unclear = sum(pair.verdict == "unclear" for pair in pairs)
            rest = f"; {unclear} of {count(len(pairs), 'pair')} unclear" if unclear else ""
            yield Note(f"none shown{rest}.", f"{lead}{tag}:")


def _with_verdict(effects: Iterable[Effect], verdict: str) -> list[Effect]:
    chosen = [effect for effect in effects if effect.verdict == verdict]
    return sorted(chosen, key=lambda effect: -abs(effect.gain)) if verdict in ("helps", "hurts") else chosen


def _gains(found: Findings, effects: Iterable[Effect]) -> str:
    return listing(f"{e.arm} ({found.units.gain(e.gain)})" if math.isfinite(e.gain) else e.arm for e in effects)
