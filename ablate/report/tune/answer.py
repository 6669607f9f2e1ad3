"""A tune's answer in plain sentences and small tables: the recipe, its gains, its guards, its parts, what to use."""

from collections.abc import Iterator

from ablate.analysis import BASELINE
from ablate.report import usage
from ablate.report.document import Block, Bullets, Cell, Note, Table
from ablate.report.tune.findings import DEFAULT, MEAN, RECIPE, Guard, TuneFindings
from ablate.report.wording import (
    MARKS_MEAN,
    count,
    few_test_groups,
    listing,
    on_test_groups,
    on_these,
    uses_of_test_split,
)


def answer(found: TuneFindings) -> Iterator[Block]:
    """What follows the advice: the code, the gains and costs in each condition, and the recipe in words."""
    tuning, arm = found.tuning, found.featured
    if found.advised == arm:
        path = tuning.recipe_path if arm == RECIPE else tuning.default_path
        yield usage.code(path, tuning.sample_rate, mixing=bool(set(found.words(arm) or ()) & set(tuning.mixing)))
    if found.tested:
        yield gains(found, [(arm, BASELINE)] * (arm in found.arms))
    if tuning.recipe is not None:
        yield in_words(found, arm)
    if found.tested:
        yield from guards(found)
    if found.others:
        notes = [Note(_outcome(other, arm), f"{trained_with(other)}:") for other in found.others]
        yield Bullets(f"{found.names[arm].capitalize()} under other settings:", notes)


def findings(found: TuneFindings) -> Iterator[Block]:
    if found.featured != RECIPE:
        yield in_words(found, RECIPE)
    if len(found.parts):
        yield parts(found)


def in_words(found: TuneFindings, arm: str) -> Bullets:
    tuning = found.tuning
    preset = f"{tuning.preset} preset".strip()
    if arm == DEFAULT:
        heading = f"The default, which is the {preset} and needs no search"
    elif tuning.confirms:
        heading = f"The recipe of {tuning.confirms}, tried again" + f" with {tuning.changes}" * bool(tuning.changes)
    elif not tuning.searched:
        heading = f"The budget was too small for a search, so the recipe is the default, from the {preset}"
    elif tuning.recipe and found.same(RECIPE, DEFAULT):
        heading = f"The search found nothing better, so the recipe is the default, from the {preset}"
    else:
        heading = "The recipe that the search found"
    notes = [Note(words, f"{name}:") for name, words in (found.words(arm) or {}).items()]
    return Bullets(f"{heading}:", notes or [Note(found.names[BASELINE])])


def trained_with(found: TuneFindings) -> str:
    tuning = found.tuning
    return tuning.changes or tuning.name if tuning.confirms else "as tuned"


def _outcome(found: TuneFindings, arm: str) -> str:
    effect = found.gain(arm)
    verdict = {"helps": "it helps", "hurts": "it hurts", "no effect": "it has no effect"}.get(effect.verdict, "unclear")
    where = " on validation" * (not found.tuning.has_test_split)
    guard = " It broke a guard." * found.breaks_guard(arm)
    return f"{verdict}. Its gain in {metric_of(found)}{where} is {found.units.effect(effect)}.{guard}"


def metric_of(found: TuneFindings) -> str:
    """As in "mean accuracy" or "accuracy (noisy)"."""
    if len(found.weights) == 1 < len(found.conditions):
        return f"{found.tuning.metric} ({next(iter(found.weights))})"
    return f"{'mean ' * (len(found.weights) > 1)}{found.tuning.metric}"


def objective(found: TuneFindings) -> str:
    """As in "the mean of clean and noisy"."""
    if len(found.weights) == 1:
        return f"{next(iter(found.weights))} alone"
    if len(set(found.weights.values())) == 1:
        return f"the mean of {listing(found.weights)}"
    return f"the mean of {listing(f'{name} ({100 * share:.3g}%)' for name, share in found.weights.items())}"


def gains(found: TuneFindings, comparisons: list[tuple[str, str]], *, with_scores: bool = True) -> Table:
    """Each arm's score and these gains, in every condition."""
    tuning, units, arms = found.tuning, found.units, found.arms * with_scores

    def row(condition: str) -> list[Cell | str]:
        scores = [units.score(found.score(arm, condition)) for arm in arms]
        effects = [found.gain(arm, over, condition) for arm, over in comparisons]
        return [condition, *scores, *(units.cell(e.gain, e.low, e.high, e.verdict) for e in effects)]

    header = ["condition", *arms, *(f"{arm} over {over}" for arm, over in comparisons)]
    rows = [row(condition) for condition in found.rows]
    if not with_scores:
        return Table(header, rows)
    direction, seeds = "higher" if tuning.higher_is_better else "lower", count(len(found.seeds), "fresh seed")
    caption = f"{tuning.final_split.title()} {tuning.metric} ({direction} is better), over {seeds}:"
    sentences = [
        f"The baseline has {found.names[BASELINE]}{'; the default needs no search' * (DEFAULT in found.arms)}.",
        f"The last row, {objective(found)}, decides." * (MEAN in found.rows),
        f"{units.gains_are} that cover training seeds. {MARKS_MEAN}" * bool(comparisons),
        uses_of_test_split(tuning.test_uses),
    ]
    return Table(header, rows, caption=caption, footnote=" ".join(filter(None, sentences)))


def guards(found: TuneFindings) -> Iterator[Note]:
    """Of the recipe, and of the default where that is the arm to use."""
    for arm in [RECIPE] * (RECIPE in found.arms) + [DEFAULT] * (found.advised == DEFAULT and DEFAULT in found.arms):
        yield from (_guard(found, arm, guard) for guard in found.guards(arm))


def _guard(found: TuneFindings, arm: str, guard: Guard) -> Note:
    units, effect, here = found.units, guard.effect, _on_test_groups(found)
    if guard.held or guard.broken:
        outcome = f"{'held' if guard.held else 'was broken'}{here}"
    elif effect.why:
        outcome = "cannot be judged"
    else:
        outcome = "may be broken" if guard.exceeded else "held as measured, but luck could explain that"
    return Note(
        f"It allows a loss of {units.size(guard.limit)}; {found.names[arm]}'s gain there is {units.effect(effect)}.",
        f"{'For the default, the' if arm == DEFAULT else 'The'} guard on {guard.condition} {outcome}.",
        verdict="helps" if guard.held else "hurts" if guard.broken else "",
    )


def parts(found: TuneFindings) -> Table:
    tuning, unit = found.tuning, f", in{found.units.suffix}" * bool(found.units.suffix)
    here = f" {on_these(tuning.groups.get('valid', 0), tuning.group_word, tuning.folds)}".rstrip()
    rows: list[list[Cell | str]] = [
        [str(name), found.units.cell(cost, low, high), Cell(verdict, verdict=verdict)]
        for name, _, cost, low, high, verdict in found.parts.itertuples(index=False)
    ]
    caption = f"What removing each part would cost{unit}, as the search estimates it from validation scores{here}:"
    return Table(["part", "cost of removing it", "verdict on the part"], rows, caption=caption)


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
    verdict = found.gain(RECIPE).verdict
    verdict *= verdict == "hurts" or (found.advised == RECIPE and verdict == "helps")
    lead = _finding(found) + f": use {_choice(found)}" * bool(found.advised)
    if not tuning.has_test_split:
        lead, verdict = f"Not confirmed on test data. On validation, {lead[0].lower()}{lead[1:]}", ""
    train_with = f"Train with {listing(found.words(found.featured) or ())}." * (found.advised == found.featured)
    few_groups = few_test_groups(tuning.groups.get("test", 0), tuning.group_word)
    sentences = filter(None, [train_with, *_evidence(found), *_reservations(found), few_groups])
    return Note(" ".join(sentences), f"{lead}.", verdict=verdict)


def _finding(found: TuneFindings) -> str:
    """What became of the recipe."""
    gain, here = found.gain(RECIPE), _on_test_groups(found)
    if RECIPE not in found.arms:
        return "The recipe is empty, so it did not gain"
    if found.breaks_guard(RECIPE):
        return f"The recipe broke a guard{here}"
    if found.advised == DEFAULT and found.lost:
        return f"The recipe {'' if gain.verdict == 'helps' else 'did not gain, and '}lost to the default{here}"
    tie, risk = f" and {_tie(found)}" * found.ties, ", but may break a guard" * found.exceeds_guard(RECIPE)
    return {
        "helps": f"The recipe gains{here}{tie}{risk}",
        "hurts": f"The recipe did not gain, it hurt{here}",
        "no effect": f"The recipe did not gain{here}",
        "unclear": "The recipe is not confirmed" if gain.why else f"The recipe did not gain clearly{here}",
    }[gain.verdict]


def _tie(found: TuneFindings) -> str:
    return "ties with the default" if found.close else "is not clearly different from the default"


def _choice(found: TuneFindings) -> str:
    if found.advised == BASELINE:
        return found.names[BASELINE]
    if found.advised == DEFAULT:
        unconfirmed = ", which is not confirmed" * (found.gain(DEFAULT).verdict != "helps")
        return f"default.yaml{unconfirmed}" + ", though it may break a guard too" * found.exceeds_guard(DEFAULT)
    if found.gain(RECIPE).verdict != "helps":  # it is the default, which scored better than no augmentation
        return "it as the best guess" + ", though it may break a guard" * found.exceeds_guard(RECIPE)
    if found.exceeds_guard(RECIPE):
        return "it only if you can bear that loss"
    if found.ties:
        as_good = found.close and found.gain(DEFAULT).verdict == "helps" and not found.exceeds_guard(DEFAULT)
        return "either" if as_good else "the recipe"
    return "it"


def _evidence(found: TuneFindings) -> Iterator[str]:
    metric = metric_of(found)
    if DEFAULT in found.arms and found.advised != RECIPE:
        gain = found.units.effect(found.gain(DEFAULT))
        yield f"The default's gain in {metric} is {gain} over {found.names[BASELINE]}."
    if RECIPE in found.arms:
        others = [arm for arm in found.arms if arm != RECIPE]
        amounts = [f"{found.units.effect(found.gain(RECIPE, arm))} over {found.names[arm]}" for arm in others]
        yield f"The recipe's gain in {metric} is {listing(amounts)}."
    else:
        yield f"With {found.names[BASELINE]}, {metric} is {found.units.amount(found.score(BASELINE))}."
    if reasons := dict.fromkeys(why for both in found.comparisons if (why := found.gain(*both).why)):
        yield f"No interval: {'; '.join(reasons)}."


def _reservations(found: TuneFindings) -> Iterator[str]:
    advised, gain = found.advised, found.gain(RECIPE)
    passed_over = found.lost or found.ties or (advised != RECIPE and found.gain(DEFAULT).verdict == "helps")
    if advised != DEFAULT and DEFAULT in found.arms and passed_over and found.exceeds_guard(DEFAULT):
        names = listing(guard.condition for guard in found.guards(DEFAULT) if guard.exceeded)
        yield f"The default lost more than the guard on {names} allows."
    if advised == found.featured and found.gain(found.featured).verdict != "helps":
        yield f"The gain of {found.names[found.featured]} is not confirmed, so {found.names[BASELINE]} may do as well."
    if advised == BASELINE and gain.verdict == "unclear" and gain.gain > gain.margin and not found.breaks_guard(RECIPE):
        yield "The recipe scored better, but luck could explain that; more seeds could still confirm it."
    for over in (BASELINE, DEFAULT, RECIPE) if advised == found.featured else ():
        effects = {condition: found.gain(found.featured, over, condition) for condition in found.conditions}
        losses = listing(
            f"{found.units.size(e.gain)} in the {name} condition" for name, e in effects.items() if e.high < 0
        )
        if losses and over in found.arms:
            verb = "has a cost:" if over == BASELINE else f"trails {found.names[over]} by"
            yield f"{found.names[found.featured].capitalize()} {verb} {losses}."


def headline_gain(found: TuneFindings) -> str:
    """For the list of studies."""
    if found.tuning.recipe is None:
        return ""
    if found.advised is None:
        return "not confirmed"
    if found.advised == BASELINE:
        return f"none: use {found.names[BASELINE]}"
    effect = found.gain(found.advised)
    text = f"{found.tuning.metric} {found.units.effect(effect)}, {effect.verdict}"
    text += " on validation, not confirmed" * (not found.tuning.has_test_split)
    return f"use the default: {text}" if found.advised == DEFAULT else text + f", {_tie(found)}" * found.ties


def _on_test_groups(found: TuneFindings) -> str:
    return f" {on_test_groups(found.tuning.groups.get('test', 0), found.tuning.group_word)}".rstrip()
