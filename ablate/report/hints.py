"""What could mislead a reader without voiding the answer, and what to run next."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import replace

from ablate.analysis.arms import BASELINE, parts_of
from ablate.analysis.measurements import CONFIRM
from ablate.analysis.verdicts import Effect
from ablate.report.document import Note
from ablate.report.study import Study
from ablate.report.wording import listing

MOST_SEEDS_ADVISED = 100


def hints(study: Study) -> Iterator[Note]:
    found = study.found
    if found.learnt:
        yield from _harmed_classes(study)
    if found.learnt and found.ranked:
        for hint in (_judged_on_clean, _unproven_parts, _trades, _training_length, _unclear, _scale):
            yield from hint(study)
    if study.model:
        yield Note("A verdict on a small model may not carry over to a large one.", f"The model is {study.model}.")
    yield from (Note(warning, "Warning:") for warning in study.warnings)


def more_seeds(effect: Effect) -> str:
    if effect.more_seeds is None:
        return ""
    return f"about {effect.more_seeds}" if effect.more_seeds <= MOST_SEEDS_ADVISED else f"over {MOST_SEEDS_ADVISED}"


def _harmed_classes(study: Study) -> Iterator[Note]:
    if (advised := study.decision.advised or BASELINE) == BASELINE:
        return
    gains = {label: effects[advised] for label, effects in study.found.class_gains(CONFIRM, [advised]).items()}
    unit = f"points of {study.class_metric}"
    if harmed := [f"{label} ({100 * e.gain:.1f} {unit})" for label, e in gains.items() if e.verdict == "hurts"]:
        yield Note(f"{listing(harmed)}.", "The recipe gains overall and hurts a class:")


def _judged_on_clean(study: Study) -> Iterator[Note]:
    found = study.found
    robust = [name for name in found.candidates if re.search("noise|reverb", f"{name} {study.parameters.get(name)}")]
    if found.target == "clean" and robust and found.conditions[1:]:
        others = " or ".join(study.option("target", name) for name in found.conditions[1:])
        yield Note(
            f"That undersells {listing(robust)} if your audio will be noisy or reverberant: then use {others}.",
            f"Recipes were ranked by {study.metric} on clean audio.",
        )


def _unproven_parts(study: Study) -> Iterator[Note]:
    parts = parts_of(study.decision.advised or BASELINE)
    helping = {effect.arm for effect in study.found.ranked if effect.verdict == "helps"}
    if parts[1:] and (doubtful := listing(part for part in parts if part not in helping)):
        yield Note(f"Of its parts, {doubtful} did not earn the verdict helps.", "The recipe is judged as a whole.")


def _trades(study: Study) -> Iterator[Note]:
    analyses, gain = study.found.analyses, study.units.gain
    clean = {effect.arm: effect for effect in analyses["clean"].gains} if "clean" in analyses else {}
    for condition, analysis in analyses.items():
        trades = [
            f"{e.arm} ({gain(clean[e.arm].gain)} clean, {gain(e.gain)} {condition})"
            for e in analysis.gains
            if e.arm in clean and {e.verdict, clean[e.arm].verdict} == {"helps", "hurts"}
        ]
        if trades:
            yield Note(f"{listing(trades)}.", f"Helps in one of clean and {condition}, and hurts in the other:")


def _training_length(study: Study) -> Iterator[Note]:
    found = study.found
    lead, improving = "Longer training could change the verdicts.", found.still_improving
    text = "Augmentation slows learning, so what hurts in short training may help in long."
    if improving:
        lead = "Still improving when training stopped."
        text = f"The score of {listing(improving)} rose over the last quarter of the epochs. {text}"
    hurting = [effect.arm for effect in found.ranked if effect.verdict == "hurts"]
    names = dict.fromkeys([found.pick or BASELINE, *hurting, *improving])
    arms = [name for name in names if name != BASELINE and set(parts_of(name)) <= set(found.candidates)]
    # Without curves the trainer is the user's own, whose epochs are not ours to multiply.
    if arms and not found.longer and not found.curves.empty:
        typed = [arm if re.fullmatch(r"[A-Za-z][\w+:.]*", arm, re.ASCII) else f'"{arm}"' for arm in arms[:4]]
        if command := study.rerun("longer.arms", f"[{','.join(typed)}]"):
            yield Note(f"{text} This trains for longer and says whether the verdicts hold:", lead, command)
        else:
            setting = json.dumps({"longer.arms": arms[:4]}, ensure_ascii=False)
            yield Note(f"{text} Add {setting} to the call to train for longer and see whether the verdicts hold.", lead)
    elif study.recipe_path and (improving or not found.longer):
        yield Note(text, lead)


def _unclear(study: Study) -> Iterator[Note]:
    lead, ranked = "Unclear does not mean no effect.", study.found.ranked
    if effects := sorted((effect for effect in ranked if effect.more_seeds), key=lambda effect: effect.more_seeds or 0):
        needs = [effect.seeds + (effect.more_seeds or 0) for effect in effects]
        within_reach = [seeds for seeds in needs if seeds <= max(20, min(needs[0], MOST_SEEDS_ADVISED))]
        yield Note(
            "If the gains stay as measured, the further seeds that would settle each are "
            f"{listing(f'{more_seeds(effect)} for {effect.arm}' for effect in effects)}.",
            lead,
            study.rerun("seeds", max(within_reach)) if within_reach else "",
        )
    if rest := [e.arm for e in ranked if e.verdict == "unclear" and not (e.why or e.more_seeds)]:
        yield Note(f"For {listing(rest)}, more seeds help only as far as the held-out data agrees on the gain.", lead)
    if any(effect.seeds == 1 and effect.why for effect in ranked):
        yield Note("Run five or more.", "One seed cannot show how much runs vary.", study.rerun("seeds", 5))


def _scale(study: Study) -> Iterator[Note]:
    found, units = study.found, study.units
    other, scores = "points" if units.ratio else "ratio", found.measured.scores()
    plain = "in points" if units.percent else "as differences"
    text = f"Gains that overlap {plain} can add up as ratios: {study.option('scale', other)} shows the other scale."
    here = {(pair.first, pair.second): pair.verdict for pair in found.analyses[found.target].pairs}
    if here and all(not score <= 0 for runs in scores.values() for score in runs.values()):
        changes = [
            f"{pair.first}+{pair.second} goes from {here[pair.first, pair.second]} to {pair.verdict}"
            for pair in found.comparison.analyse(scores, replace(found.criteria, scale=other, margin=None)).pairs
            if here.get((pair.first, pair.second), pair.verdict) != pair.verdict and math.isfinite(pair.excess)
        ]
        text += f" There {listing(changes) or 'every pair has the same verdict'}."
    if skipped := [condition for condition in found.conditions if condition not in found.analyses]:
        text += f" A score of 0 has no ratio, so there are no verdicts in {listing(skipped)}."
    if units.percent or units.ratio:
        yield Note(text, f"Gains are on the {found.criteria.scale} scale.")
    else:
        yield Note(text, f"Gains are differences of {study.metric}, in {units.unit or 'its own units'}.")
