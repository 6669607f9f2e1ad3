"""A study's answer in plain sentences: what to use, what that gains and costs, and what helps and hurts."""

import math
from collections.abc import Iterable, Iterator

from ablate.analysis import BASELINE, Effect, parts_of
from ablate.report import pairs, usage
from ablate.report.document import Block, Bullets, Cell, Note, Table
from ablate.report.findings import Findings
from ablate.report.wording import (
    MARKS_MEAN,
    count,
    few_test_groups,
    listing,
    on_test_groups,
    on_these,
    uses_of_test_split,
)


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
            f"Nothing that was tried beat its {study.target} {study.metric} of {units.amount(found.mean(BASELINE))} "
            f"by more than {units.size(found.analysis.margin)}, the smallest gain worth having."
            + " More seeds could still show a gain."
            * any(e.high > e.margin for e in found.ranked),
            "Keep the baseline.",
        )
    if study.target in found.confirmations:
        return _after_the_test(found, recipe)
    gain = units.effect(found.validated[study.target])
    return Note(
        f"Its gain in {study.target} {study.metric} is {gain}. The scores that picked it also flatter it, and it has "
        "no runs on a test split with fresh seeds.",
        " ".join([f"{recipe} looks best, but is not confirmed.", *_costs(found, found.validated.items())]),
    )


def _after_the_test(found: Findings, recipe: str) -> Note:
    study, units = found.study, found.units
    effects = {condition: entry.effect for condition, entry in found.confirmations.items()}
    effect = effects.pop(study.target)
    before, after = (units.amount(found.mean(arm, "confirm")) for arm in (BASELINE, recipe))
    interval = effect.why or f"{units.level} interval {units.interval(effect.low, effect.high)}"
    sentences = [
        f"On the test split, with {count(effect.seeds, 'fresh seed')}, {study.target} {study.metric} went "
        f"from {before} to {after}: a gain of {units.gain(effect.gain)}{units.suffix} ({interval}).",
        few_test_groups(found.test_groups, study.group_word),
    ]
    if found.advised == BASELINE:
        outcome = {"hurts": "hurt", "no effect": "had no effect"}.get(effect.verdict, "did not gain")
        elsewhere = [condition for condition, other in effects.items() if other.verdict == "helps"]
        scope = f" for {study.target} audio" * bool(elsewhere)
        lead = f"Keep the baseline{scope}: {recipe} won the search, but {outcome} on the test split."
        if elsewhere:
            gains = listing(f"{units.size(effects[name].gain)} in the {name} condition" for name in elsewhere)
            sentences.append(f"It did gain {gains}.")
        return Note(" ".join(filter(None, sentences)), lead, verdict="hurts" * (effect.verdict == "hurts"))
    if found.gains_only_on_test:
        where = on_test_groups(found.test_groups, study.group_word) or "on the test split"
        lead = f"{recipe} is the best guess: it gained {where}, but not clearly on validation."
        valid = units.effect(found.validated[study.target])
        sentences.append(f"On validation its gain was {valid}, and other recordings may gain as little.")
    elif effect.verdict == "helps" and found.test_flatters:
        valid = units.size(found.validated[study.target].gain)
        lead = f"Use {recipe}. Count only on the {valid} that it gained on validation."
        sentences.append("Validation and test disagree, so its gain depends on the recordings.")
    elif effect.verdict == "helps":
        lead = f"Use {recipe}."
    else:
        lead = f"{recipe} is the best guess, but its gain is not confirmed."
    costs = list(_costs(found, effects.items()))
    sure = effect.verdict == "helps" and not found.gains_only_on_test and not costs
    return Note(" ".join(filter(None, sentences)), " ".join([lead, *costs]), verdict="helps" * sure)


def _costs(found: Findings, effects: Iterable[tuple[str, Effect]]) -> Iterator[str]:
    if costs := [f"{found.units.size(e.gain)} in the {name} condition" for name, e in effects if e.verdict == "hurts"]:
        yield f"It costs {listing(costs)}."


def recipe(found: Findings) -> Iterator[Block]:
    """What the recipe gains and costs in every condition, and how to use it."""
    study, name = found.study, found.recipe
    if name is None or name == BASELINE:
        return
    if found.advised == name and study.trained_here and study.recipe_path:
        mixing = usage.mixes(study.parameters.get(part) for part in parts_of(name))
        yield usage.code(study.recipe_path, study.sample_rate, mixing=mixing)
    yield _by_condition(found, name)
    if found.advised == name and (command := study.train_commands.get(name)):
        yield Note("To train with it here:", command=command)


def _by_condition(found: Findings, recipe: str) -> Table:
    study, units = found.study, found.units
    if confirmation := found.confirmations.get(study.target):
        phase, effects = "confirm", {condition: entry.effect for condition, entry in found.confirmations.items()}
        where, uses = "on the test split", uses_of_test_split(study.test_uses)
        cover = f" that cover training seeds{' and the choice of test examples' * bool(confirmation.sampling)}"
    else:
        phase, effects, where, uses, cover = "search", dict(found.validated), "in the runs that picked it", "", ""
    # A factorial's gain comes from all its runs, and its recipe may be in none of them.
    arms = {} if phase == "search" and found.comparison.fitted else {BASELINE: BASELINE, recipe: "recipe"}
    rows: list[list[Cell | str]] = [
        [
            condition,
            *(units.score(found.mean(arm, phase, condition)) for arm in arms),
            units.cell(e.gain, e.low, e.high, e.verdict),
        ]
        for condition, e in effects.items()
    ]
    caption = f"The {study.metric} with {recipe}, {where}:"
    footnote = f"{units.gains_are}{cover}. {MARKS_MEAN} {uses}".strip()
    return Table(["condition", *arms.values(), "gain"], rows, caption=caption, footnote=footnote)


def headline_gain(found: Findings) -> str:
    """The confirmed gain, for the list of studies."""
    if not found.learnt:
        return "no better than a constant guess"
    if confirmation := found.confirmations.get(found.study.target):
        effect = confirmation.effect
        if found.advised == BASELINE:
            return f"none: {effect.arm} failed confirmation"
        verdict = "on the test split only" if found.gains_only_on_test else effect.verdict
        return f"{found.study.metric} {found.units.effect(effect)}, {verdict}"
    return "" if found.recipe in (None, BASELINE) else "not confirmed"


def gains_heading(found: Findings, condition: str = "") -> str:
    study, unit = found.study, found.units.suffix.strip()
    where, folds = " on validation" if study.trained_here else "", found.criteria.folds
    scope = f"across {folds} folds" if folds > 1 else on_these(study.groups.get("valid", 0), study.group_word)
    metric = f"{condition} {study.metric} ({'higher' if study.higher_is_better else 'lower'} is better)".lstrip()
    return (
        f"Gains in {metric}{where}{f', in {unit}' * bool(unit)}, {found.comparison.meaning}{f', {scope}' * bool(scope)}"
    )


def verdicts(found: Findings) -> Iterator[Bullets]:
    if not found.learnt or not found.ranked:
        return
    notes = []
    for verdict in ("helps", "hurts", "no effect", "unclear"):
        effects = _with_verdict(found.ranked, verdict)
        reasons = "".join(f" No interval where {why}." for why in dict.fromkeys(e.why for e in effects) if why)
        if effects or verdict in ("helps", "hurts"):
            text = _gains(found, effects) or "none shown"
            notes.append(Note(f"{text}.{reasons}", f"{verdict.capitalize()}:", verdict=verdict if effects else ""))
    for condition, analysis in list(found.analyses.items())[1:]:
        settled = {verdict: _with_verdict(analysis.gains, verdict) for verdict in ("helps", "hurts")}
        text = "; ".join(
            f"{_gains(found, effects)} {verdict.removesuffix('s') if effects[1:] else verdict}"
            for verdict, effects in settled.items()
            if effects
        )
        notes.append(Note(f"{text or 'nothing is shown to help or hurt'}.", f"In the {condition} condition,"))
    yield Bullets(f"{gains_heading(found, found.study.target)}:", notes)
    yield from pairs.summary(found)


def _with_verdict(effects: Iterable[Effect], verdict: str) -> list[Effect]:
    chosen = [effect for effect in effects if effect.verdict == verdict]
    return sorted(chosen, key=lambda effect: -abs(effect.gain)) if verdict in ("helps", "hurts") else chosen


def _gains(found: Findings, effects: Iterable[Effect]) -> str:
    return listing(f"{e.arm} ({found.units.gain(e.gain)})" if math.isfinite(e.gain) else e.arm for e in effects)
