"""A tune's answer in plain sentences and small tables: the recipe, its gains, its guards, its parts, what to use."""

import math
from collections.abc import Iterator

from ablate.analysis import BASELINE, Effect
from ablate.report.document import Cell, Note, Table
from ablate.report.tune.findings import DEFAULT, MEAN, RECIPE, Guard, TuneFindings
from ablate.report.wording import count, few_test_groups, listing, on_these, uses_of_test_split

NAMES = {BASELINE: "no augmentation", DEFAULT: "the default", RECIPE: "the recipe"}


def recipe(found: TuneFindings) -> list[Note]:
    """A heading, and then a note for each part."""
    tuning = found.tuning
    if tuning.recipe is None:
        return []
    preset = f"{tuning.preset} preset".strip()
    if tuning.confirms:
        heading = f"The recipe of {tuning.confirms}, tried again" + f" with {tuning.changes}" * bool(tuning.changes)
    elif not tuning.searched:
        heading = f"The budget was too small for a search, so the recipe is the default, from the {preset}"
    elif tuning.recipe and found.same(RECIPE, DEFAULT):
        heading = f"The search found nothing better, so the recipe is the default, from the {preset}"
    else:
        heading = "The recipe that the search found"
    parts = [Note(words, f"{name}:") for name, words in tuning.recipe.items()]
    return [Note(f"{heading}:"), *(parts or [Note(NAMES[BASELINE])])]


def objective(found: TuneFindings) -> str:
    """As in "the mean of clean and noisy"."""
    if len(found.weights) == 1:
        return f"{next(iter(found.weights))} alone"
    if len(set(found.weights.values())) == 1:
        return f"the mean of {listing(found.weights)}"
    return f"the mean of {listing(f'{name} ({100 * share:.3g}%)' for name, share in found.weights.items())}"


def gains_heading(found: TuneFindings) -> str:
    tuning, units = found.tuning, found.units
    text = (
        f"{tuning.final_split.title()} {tuning.metric} ({'higher' if tuning.higher_is_better else 'lower'} is better)"
    )
    text += f", over {count(len(found.seeds), 'fresh seed')}. The baseline has no augmentation"
    text += "; the default needs no search." if DEFAULT in found.arms else "."
    if MEAN in found.rows:
        text += f" The last row, {objective(found)}, decides."
    if found.comparisons:
        unit = f"are in{units.suffix}, with" if units.suffix else "have"
        wider = " (widened for the single conditions)" * (MEAN in found.rows)
        text += f" Gains {unit} {units.level} intervals that cover training seeds{wider}."
    return text


def gains(found: TuneFindings, comparisons: list[tuple[str, str]]) -> Table:
    """Each arm's score and these gains, in every condition."""

    def row(condition: str) -> list[Cell | str]:
        scores = [found.units.score(found.score(arm, condition)) for arm in found.arms]
        effects = [found.gain(arm, over, condition) for arm, over in comparisons]
        return [condition, *scores, *(_cell(found, e.gain, e.low, e.high, e.verdict) for e in effects)]

    header = ["condition", *found.arms, *(f"{arm} over {over}" for arm, over in comparisons)]
    return Table(header, [row(condition) for condition in found.rows])


def guards(found: TuneFindings) -> Iterator[Note]:
    """Of the recipe, and of the default where that is the arm to use."""
    for arm in [RECIPE] * (RECIPE in found.arms) + [DEFAULT] * (found.advised == DEFAULT and DEFAULT in found.arms):
        yield from (_guard(found, arm, guard) for guard in found.guards(arm))


def _guard(found: TuneFindings, arm: str, guard: Guard) -> Note:
    units, effect, here = found.units, guard.effect, _on_these(found, "test")
    if guard.held or guard.broken:
        outcome = f"{'held' if guard.held else 'was broken'}{here}"
    elif effect.why:
        outcome = "cannot be judged"
    else:
        outcome = "may be broken" if guard.exceeded else "held as measured, but luck could explain that"
    return Note(
        f"It allows a loss of {units.margin(guard.limit)}; {NAMES[arm]}'s gain there is {_amount(found, effect)}.",
        f"{'For the default, the' if arm == DEFAULT else 'The'} guard on {guard.condition} {outcome}.",
        verdict="helps" if guard.held else "hurts" if guard.broken else "",
    )


def parts_heading(found: TuneFindings) -> str:
    unit = f", in{found.units.suffix}" * bool(found.units.suffix)
    search = f"the search of {found.tuning.confirms}" if found.tuning.confirms else "the search"
    here = _on_these(found, "valid")
    return f"What removing each part would cost{unit}, as {search} estimates it from validation scores{here}:"


def parts(found: TuneFindings) -> Table:
    rows: list[list[Cell | str]] = [
        [str(name), _cell(found, cost, low, high), Cell(verdict, verdict=verdict)]
        for name, _, cost, low, high, verdict in found.parts.itertuples(index=False)
    ]
    return Table(["part", "cost of removing it", "verdict on the part"], rows)


def advice(found: TuneFindings) -> Note:
    """What to use. Only a gain whose interval lies above 0 is called one."""
    tuning = found.tuning
    if tuning.recipe is None:
        return Note("The search has not ended.", "No recipe yet.")
    if not tuning.finished:
        return Note(
            f"Its runs on the {tuning.final_split} split have not all ended.", "The recipe is not confirmed yet."
        )
    if not found.tested:
        return Note(f"No run on the {tuning.final_split} split finished.", "The recipe is not confirmed.")
    verdict = "helps" if found.advised == RECIPE else "hurts" if found.gain(RECIPE).verdict == "hurts" else ""
    lead = _finding(found) + f": use {_choice(found)}" * bool(found.advised)
    if not tuning.has_test_split:
        lead, verdict = f"Not confirmed on test data. On validation, {lead[0].lower()}{lead[1:]}", ""
    few_groups = few_test_groups(tuning.groups, tuning.group_word)
    sentences = filter(
        None, [*_evidence(found), few_groups, *_reservations(found), uses_of_test_split(tuning.test_uses)]
    )
    return Note(" ".join(sentences), f"{lead}.", verdict=verdict)


def _finding(found: TuneFindings) -> str:
    """What became of the recipe."""
    gain, here = found.gain(RECIPE), _on_these(found, "test")
    if RECIPE not in found.arms:
        return "The recipe is empty, so it did not gain"
    if found.breaks_guard(RECIPE):
        return f"The recipe broke a guard{here}"
    if found.advised == DEFAULT and found.lost:
        return f"The recipe {'' if gain.verdict == 'helps' else 'did not gain, and '}lost to the default{here}"
    tie, risk = f" and {_tie(found)}" * found.ties, ", but may break a guard" * found.exceeds_guard(RECIPE)
    return {
        "helps": f"The recipe gains{tie}{here}{risk}",
        "hurts": f"The recipe did not gain, it hurt{here}",
        "no effect": f"The recipe did not gain{here}",
        "unclear": "The recipe is not confirmed" if gain.why else f"The recipe did not gain clearly{here}",
    }[gain.verdict]


def _tie(found: TuneFindings) -> str:
    return "ties with the default" if found.close else "is not clearly different from the default"


def _choice(found: TuneFindings) -> str:
    if found.advised == BASELINE:
        return NAMES[BASELINE]
    if found.advised == DEFAULT:
        unconfirmed = ", which is not confirmed" * (found.gain(DEFAULT).verdict != "helps")
        return f"default.yaml{unconfirmed}" + ", though it may break a guard too" * found.exceeds_guard(DEFAULT)
    if found.exceeds_guard(RECIPE):
        return "it only if you can bear that loss"
    if found.ties:
        as_good = found.close and found.gain(DEFAULT).verdict == "helps" and not found.exceeds_guard(DEFAULT)
        return "either" if as_good else "the recipe"
    return "it"


def _evidence(found: TuneFindings) -> Iterator[str]:
    metric = f"{'mean ' * (len(found.weights) > 1)}{found.tuning.metric}"
    if len(found.weights) == 1 < len(found.conditions):
        metric += f" ({next(iter(found.weights))})"
    if RECIPE in found.arms:
        others = [arm for arm in found.arms if arm != RECIPE]
        amounts = [f"{_amount(found, found.gain(RECIPE, arm))} over {NAMES[arm]}" for arm in others]
        yield f"The recipe's gain in {metric} is {listing(amounts)}."
    else:
        yield f"Without augmentation, {metric} is {found.units.amount(found.score(BASELINE))}."
    if DEFAULT in found.arms and found.advised != RECIPE:
        yield f"The default's gain is {_amount(found, found.gain(DEFAULT))} over no augmentation."
    if reasons := dict.fromkeys(why for both in found.comparisons if (why := found.gain(*both).why)):
        yield f"No interval: {'; '.join(reasons)}."


def _reservations(found: TuneFindings) -> Iterator[str]:
    advised, gain = found.advised, found.gain(RECIPE)
    passed_over = found.lost or found.ties or (advised != RECIPE and found.gain(DEFAULT).verdict == "helps")
    if advised != DEFAULT and DEFAULT in found.arms and passed_over and found.exceeds_guard(DEFAULT):
        names = listing(guard.condition for guard in found.guards(DEFAULT) if guard.exceeded)
        yield f"The default lost more than the guard on {names} allows."
    if advised == DEFAULT and found.gain(DEFAULT).verdict != "helps":
        yield "That gain is not confirmed, so no augmentation may do as well."
    if advised == BASELINE and gain.verdict == "unclear" and gain.gain > gain.margin and not found.breaks_guard(RECIPE):
        yield "The recipe scored better, but luck could explain that; more seeds could still confirm it."
    if advised in (RECIPE, DEFAULT):
        effects = {condition: found.gain(advised, BASELINE, condition) for condition in found.conditions}
        if costs := [f"{found.units.margin(-e.gain)} in {name}" for name, e in effects.items() if e.high < 0]:
            yield f"{NAMES[advised].capitalize()} has a cost: {listing(costs)}."


def headline_gain(found: TuneFindings) -> str:
    """For the list of studies."""
    if found.tuning.recipe is None:
        return ""
    if found.advised is None:
        return "not confirmed"
    if found.advised == BASELINE:
        return "none: use no augmentation"
    effect = found.gain(found.advised)
    text = f"{found.tuning.metric} {found.units.effect(effect)}, {effect.verdict}"
    text += " on validation, not confirmed" * (not found.tuning.has_test_split)
    return f"use the default: {text}" if found.advised == DEFAULT else text + f", {_tie(found)}" * found.ties


def _amount(found: TuneFindings, effect: Effect) -> str:
    return found.units.effect(effect) if math.isfinite(effect.gain) else "unknown"


def _cell(found: TuneFindings, gain: float, low: float, high: float, verdict: str = "") -> Cell:
    return Cell(found.units.gain(gain), found.units.interval(low, high), verdict * (verdict in ("helps", "hurts")))


def _on_these(found: TuneFindings, split: str) -> str:
    tuning = found.tuning
    words = on_these(tuning.groups.get(split, 0), tuning.group_word, tuning.folds if split == "valid" else 1)
    return f" {words}".rstrip()
