"""What stands below the answer: the finalists in each condition, the recipe in words, and each candidate's verdict."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ablate.analysis.arms import BASELINE, parts_of
from ablate.analysis.estimator import Cover
from ablate.analysis.measurements import MEAN, SEARCH
from ablate.analysis.verdicts import Effect
from ablate.report import answer, ladders, pairs
from ablate.report.document import Block, Bullets, Cell, Grid, Note
from ablate.report.study import Study
from ablate.report.wording import MARKS_MEAN, count, listing


def outcome(study: Study) -> Iterator[Block]:
    found, advised = study.found, study.decision.advised
    if not found.learnt:
        return
    if found.confirmation.has_scores:
        yield finalists(study)
    elif found.validated and advised:
        yield _unconfirmed(study, advised)
    yield from _conditions(study)
    if advised and (notes := _parts(study, advised)):
        yield Bullets("The recipe:", notes)
    yield from _guards(study)
    if study.relatives and (arm := featured(study)) != BASELINE:
        notes = [Note(_elsewhere(other, arm), f"{trained_with(other)}:") for other in study.relatives]
        yield Bullets(f"{study.called(arm).capitalize()} under other settings:", notes)
    yield from ladders.parts(study)
    yield from _verdicts(study)


def featured(study: Study) -> str:
    """The finalist to speak of: the advised one, unless that is none or the baseline, and then the search's pick."""
    advised = study.decision.advised or BASELINE
    pick = study.found.pick
    return study.found.confirmation.standing_for(pick) if pick and advised == BASELINE else advised


def trained_with(study: Study) -> str:
    return study.changes or study.name if study.confirms else "as tuned"


def rows_of(study: Study) -> list[str]:
    """The conditions, and their mean if that decides."""
    return [*study.found.conditions, MEAN] if study.found.target == MEAN else study.found.conditions


def covered(study: Study, cover: Cover) -> str:
    """What an interval covers."""
    held_out = {"folds": "held-out data", "groups": study.group_word, "clips": "clips"}
    return f"seeds and the choice of {held_out[cover]}" if cover in held_out else "seeds, but not the choice of clips"


def finalists(study: Study) -> Grid:
    """Each finalist's score in every condition, and the featured one's gain."""
    found, units, arm = study.found, study.units, featured(study)
    confirmation, gaining = found.confirmation, [arm] if arm != BASELINE else []
    rows: list[list[Cell | str]] = [
        [
            condition,
            *(units.score(confirmation.score(name, condition)) for name in confirmation.arms),
            *(units.cell(confirmation.gain(name, BASELINE, condition)) for name in gaining),
        ]
        for condition in rows_of(study)
    ]
    titles = [study.titled(name) if study.has_default or name == BASELINE else "picked" for name in confirmation.arms]
    header = [
        "condition",
        *titles,
        *(f"gain of {study.titled(name)}" if study.has_default else "gain" for name in gaining),
    ]
    direction = "higher" if found.criteria.higher_is_better else "lower"
    weights, uses = found.objective.weights, study.evidence.test_uses
    shares = weights if len(set(weights.values())) == 1 else (f"{name} ({100 * w:.3g}%)" for name, w in weights.items())
    sentences = {
        f"The mean of {listing(shares)} decides.": found.target == MEAN,
        f"{units.gains_are} that cover {covered(study, confirmation.cover)}. {MARKS_MEAN}": gaining,
        "In this store, the test split has been used once.": uses == 1,
    }
    seeds = "fresh seeds" if confirmation.sets[1:] else count(confirmation.runs["seed"].nunique(), "fresh seed")
    caption = f"The {study.metric} ({direction} is better) on {answer.scored_on(study)}, with {seeds}:"
    return Grid(header, rows, caption=caption, footnote=" ".join(text for text, holds in sentences.items() if holds))


def gains_heading(study: Study, condition: str = "") -> str:
    found, unit = study.found, study.units.suffix.strip()
    metric = (
        f"{condition} {study.metric} ({'higher' if found.criteria.higher_is_better else 'lower'} is better)".lstrip()
    )
    sets = len(set(found.measured.scores().held_out.values()))
    where = f" across {sets} validation folds" if sets > 1 else " on validation" if study.recipe_path else ""
    return f"Gains in {metric}{where}{f', in {unit}' if unit else ''}, {found.comparison.meaning}"


def _unconfirmed(study: Study, arm: str) -> Grid:
    found, units = study.found, study.units
    # A factorial's gain comes from all its runs, and its pick may be in none of them.
    arms = {} if found.comparison.fitted else {BASELINE: BASELINE, arm: "picked"}
    rows: list[list[Cell | str]] = [
        [condition, *(units.score(found.measured.mean(name, SEARCH, condition)) for name in arms), units.cell(effect)]
        for condition, effect in found.validated.items()
    ]
    caption, footnote = (
        f"The {study.metric} with {arm}, in the runs that picked it:",
        f"{units.gains_are}. {MARKS_MEAN}",
    )
    return Grid(["condition", *arms.values(), "gain"], rows, caption=caption, footnote=footnote)


def _conditions(study: Study) -> Iterator[Note]:
    described = [
        f"{name} is {_condition(spec)}" for name, spec in study.conditions.items() if name in study.found.conditions
    ]
    if described:
        yield Note(f"The condition clean is the held-out audio as it is; {'; '.join(described)}.")


def _condition(spec: Mapping[str, Any]) -> str:
    if spec.get("path"):
        return f"your recordings in {spec['path']}"
    snr = spec.get("snr_db") or [5, 15]
    level = " to ".join(map(str, snr)) if isinstance(snr, list) else snr
    steps = {
        "rir": f"in {'simulated' if spec.get('rir') == 'builtin' else 'your'} rooms",
        "noise": f"with {'synthetic' if spec.get('noise') == 'builtin' else 'your recorded'} noises at {level} dB SNR",
        "site": f"made to sound like the recordings in {spec.get('site')}",
        "recipe": f"through the recipe {spec.get('recipe')}",
    }
    return f"that audio {listing(text for key, text in steps.items() if spec.get(key))}"


def _parts(study: Study, finalist: str) -> list[Note]:
    parts = [part for part in parts_of(study.evidence.finalists[finalist]) if part in study.in_words]
    levels = study.found.ladders.levels(finalist) or {}
    names = {part: f"{group}, level {levels[group]}" for part in parts if (group := part.partition(":")[0]) in levels}
    return [Note(study.in_words[part], f"{names.get(part, part)}:") for part in parts]


def _guards(study: Study) -> Iterator[Note]:
    confirmation, units = study.found.confirmation, study.units
    arms = [
        arm for arm in confirmation.arms[1:] if arm == featured(study) or study.decision.rejected.get(arm) == "guard"
    ]
    for arm in arms if confirmation.has_scores else ():
        for guard in confirmation.guards(arm):
            unsure = "may be broken" if guard.exceeded else "held as measured, but luck could explain that"
            state = "held" if guard.held else "was broken" if guard.broken else unsure
            yield Note(
                f"It allows a loss of {units.size(guard.limit)}, and the gain there is {units.effect(guard.effect)}.",
                f"For {study.called(arm)}, the guard on {guard.condition} {state}.",
                verdict="helps" if guard.held else "hurts" if guard.broken else "",
            )


def _elsewhere(other: Study, arm: str) -> str:
    confirmation = other.found.confirmation
    if not other.found.learnt:
        return "the model learned nothing."
    effect = confirmation.gain(arm)
    verdict = {"helps": "it helps", "hurts": "it hurts", "no effect": "it has no effect"}.get(effect.verdict, "unclear")
    guard = " It broke a guard." if any(guard.broken for guard in confirmation.guards(arm)) else ""
    return f"{verdict}. Its gain in {other.objective} is {other.units.effect(effect)}.{guard}"


def _verdicts(study: Study) -> Iterator[Bullets]:
    found, notes = study.found, []
    if not found.ranked:
        return
    for verdict in ("helps", "hurts", "no effect", "unclear"):
        effects = _with_verdict(found.ranked, verdict)
        reasons = "".join(f" No interval where {why}." for why in dict.fromkeys(e.why for e in effects) if why)
        if effects or verdict in ("helps", "hurts"):
            text = _gains(study, effects) or "none shown"
            notes.append(Note(f"{text}.{reasons}", f"{verdict.capitalize()}:", verdict=verdict if effects else ""))
    for condition, analysis in list(found.analyses.items())[1:]:
        settled = {verdict: _with_verdict(analysis.gains, verdict) for verdict in ("helps", "hurts")}
        text = "; ".join(
            f"{_gains(study, effects)} {verdict.removesuffix('s') if effects[1:] else verdict}"
            for verdict, effects in settled.items()
            if effects
        )
        notes.append(Note(f"{text or 'nothing is shown to help or hurt'}.", f"In the {condition} condition,"))
    yield Bullets(f"{gains_heading(study, found.target)}:", notes)
    yield from pairs.summary(study)


def _with_verdict(effects: Iterable[Effect], verdict: str) -> list[Effect]:
    chosen = [effect for effect in effects if effect.verdict == verdict]
    return sorted(chosen, key=lambda effect: -abs(effect.gain)) if verdict in ("helps", "hurts") else chosen


def _gains(study: Study, effects: Iterable[Effect]) -> str:
    return listing(f"{e.arm} ({study.units.gain(e.gain)})" if math.isfinite(e.gain) else e.arm for e in effects)
