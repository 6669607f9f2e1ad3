"""What could mislead a reader of this study."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import replace

from ablate.analysis import BASELINE, Effect, compare, parts_of
from ablate.report.document import Note
from ablate.report.findings import Findings
from ablate.report.wording import count, few_validation_groups, listing

SELDOM = 0.1  # share of the model's inputs
MOST_SEEDS_ADVISED = 100


def urgent(found: Findings) -> list[Note]:
    """Those that belong beside the answer, also in the terminal."""
    of_verdicts = [_few_groups, _inert, _depends_on_epochs, _splits_disagree, _judged_on_clean] if found.learnt else []
    return [
        note
        for check in [_alerts, _unknown_design, _unfinished, _lost_runs, _synthetic, *of_verdicts]
        for note in check(found)
    ]


def further(found: Findings) -> list[Note]:
    judged = found.learnt and found.ranked
    checks = [_unproven_parts, _trades, _harmed_classes, _budget, _test_split, _unclear, _scale] if judged else []
    return [note for check in [*checks, _model, _warnings] for note in check(found)]


def more_seeds(effect: Effect) -> str:
    if effect.more_seeds is None:
        return ""
    return f"about {effect.more_seeds}" if effect.more_seeds <= MOST_SEEDS_ADVISED else f"over {MOST_SEEDS_ADVISED}"


def _alerts(found: Findings) -> Iterator[Note]:
    for alert in found.study.alerts:
        lead, _, text = alert.partition(". ")
        yield Note(text, f"{lead.removesuffix('.')}.")


def _unknown_design(found: Findings) -> Iterator[Note]:
    if design := found.study.unknown_design:
        yield Note(
            "A table does not say which arms its design sets against which, so here each arm is set against the "
            "baseline. The verdicts and the recipe may differ from the design's own, and an arm that was picked for "
            "its score looks better than it is. Prefer the study's own report.",
            f"These verdicts are not those of the design that chose the runs, {design}.",
        )


def _unfinished(found: Findings) -> Iterator[Note]:
    if not found.study.finished:
        again = "call" if found.study.from_python else "command"
        yield Note(f"All of this may change. The same {again} goes on from here.", "The study is unfinished.")


def _lost_runs(found: Findings) -> Iterator[Note]:
    lost = found.lost
    if not lost.empty:
        missing = int((lost["status"] == "missing").sum())
        kinds = {"failed": len(lost) - missing, "missing": missing}
        yield Note(
            "Runs that are left out widen the intervals, and flatter an arm if its bad runs are the ones that fail.",
            f"{listing(count(number, f'{kind} run') for kind, number in kinds.items() if number)}, "
            f"of {listing(lost['arm'].unique(), 4)}.",
        )


def _synthetic(found: Findings) -> Iterator[Note]:
    if found.study.synthetic:
        yield Note("These verdicts show how ablate works, not what helps on real audio.", "The data is synthetic.")


def _few_groups(found: Findings) -> Iterator[Note]:
    study = found.study
    if found.ranked and (text := few_validation_groups(study.groups, study.group_word, found.criteria.folds)):
        yield Note(text, f"The verdicts hold on these {study.group_word}.")


def _inert(found: Findings) -> Iterator[Note]:
    for candidate, share in found.study.changed.items():
        if share < SELDOM:
            yield Note(
                f"It changed {share:.0%} of the examples checked, so its verdict says little about the augmentation. "
                "Check its p and its strength, and that the clips are long enough for it.",
                f"{candidate} {'seldom' if share else 'never'} changed the model's input.",
            )


def _depends_on_epochs(found: Findings) -> Iterator[Note]:
    gain = found.units.gain
    changes = [
        f"{usual.arm} goes from {usual.verdict} ({gain(usual.gain)}) to {longer.verdict} ({gain(longer.gain)})"
        for usual, longer in found.longer
        if usual.verdict != longer.verdict
    ]
    if changes:
        yield Note(f"{listing(changes)}.", "Longer training gave another verdict:")
    untried = set(found.still_improving) - {usual.arm for usual, _ in found.longer}
    if early := [effect.arm for effect in found.ranked if effect.verdict == "hurts" and effect.arm in untried]:
        yield Note(
            "What hurts in short training may help in long; the report says how to find out.",
            f"Training stopped before {listing(early)} had levelled off.",
        )


def _splits_disagree(found: Findings) -> Iterator[Note]:
    said_by_advice = found.advised == BASELINE or found.gains_only_on_test or found.test_flatters
    if found.splits_disagree and not said_by_advice:
        target, units = found.study.target, found.units
        valid, test = found.validated[target], found.confirmations[target].effect
        yield Note(
            f"{test.arm} gains {units.gain(valid.gain)}{units.suffix} on validation and {units.gain(test.gain)} "
            "on the test split, so its gain depends on the recordings. Count on the smaller.",
            "Validation and test disagree.",
        )


def _judged_on_clean(found: Findings) -> Iterator[Note]:
    study = found.study
    robust = [name for name in found.candidates if re.search("noise|reverb", f"{name} {study.parameters.get(name)}")]
    if study.target == "clean" and robust and (study.trained_here or found.conditions[1:]):
        others = " or ".join(study.option("target", name) for name in found.conditions[1:])
        others = others or "a condition as the target"
        yield Note(
            f"That undersells {listing(robust)} if your audio will be noisy or reverberant: then use {others}.",
            f"Recipes were ranked by {study.metric} on clean{' validation' * study.trained_here} audio.",
        )


def _unproven_parts(found: Findings) -> Iterator[Note]:
    parts, helping = parts_of(found.advised or BASELINE), {e.arm for e in found.ranked if e.verdict == "helps"}
    if parts[1:] and (doubtful := listing(part for part in parts if part not in helping)):
        yield Note(f"Of its parts, {doubtful} did not earn the verdict helps.", "The recipe is judged as a whole.")


def _trades(found: Findings) -> Iterator[Note]:
    clean = {effect.arm: effect for effect in found.analyses["clean"].gains} if "clean" in found.analyses else {}
    for condition, analysis in found.analyses.items():
        trades = [
            f"{e.arm} ({found.units.gain(clean[e.arm].gain)} clean, {found.units.gain(e.gain)} {condition})"
            for e in analysis.gains
            if e.arm in clean and {e.verdict, clean[e.arm].verdict} == {"helps", "hurts"}
        ]
        if trades:
            yield Note(f"{listing(trades)}.", f"Helps in one of clean and {condition}, and hurts in the other:")


def _harmed_classes(found: Findings) -> Iterator[Note]:
    overall = {
        effect.arm: {label: effects[effect.arm] for label, effects in found.class_effects.items()}
        for effect in found.ranked
        if effect.verdict == "helps"
    }
    if (confirmation := found.confirmations.get(found.study.target)) and confirmation.effect.gain > 0:
        overall["On the test split, the recipe"] = dict(found.confirmed_class_effects)
    for name, classes in overall.items():
        unit = f"points of {found.study.class_metric}"
        harmed = [f"{label} ({100 * e.gain:.1f} {unit})" for label, e in classes.items() if e.verdict == "hurts"]
        if harmed:
            yield Note(f"{listing(harmed)}.", f"{name} gains overall and hurts a class:")


def _budget(found: Findings) -> Iterator[Note]:
    lead, improving = "Longer training could change the verdicts.", found.still_improving
    text = "Augmentation slows learning, so what hurts in short training may help in long."
    if improving:
        lead = "Still improving when training stopped."
        text = f"The score of {listing(improving)} rose over the last quarter of the epochs. {text}"
    hurting = [effect.arm for effect in found.ranked if effect.verdict == "hurts"]
    names = dict.fromkeys([found.recipe or BASELINE, *hurting, *improving])
    arms = [name for name in names if name != BASELINE and set(parts_of(name)) <= set(found.candidates)]
    # Without curves the trainer is the user's own, whose epochs are not ours to multiply.
    if arms and not found.longer and not found.curves.empty:
        words = [arm if re.fullmatch(r"[A-Za-z][\w+:.]*", arm, re.ASCII) else f'"{arm}"' for arm in arms[:4]]
        command = found.study.rerun("longer.arms", f"[{','.join(words)}]")
        if command:
            yield Note(f"{text} This trains for longer and says whether the verdicts hold:", lead, command)
        else:
            setting = json.dumps({"longer.arms": arms[:4]}, ensure_ascii=False)
            yield Note(f"{text} Add {setting} to the call to train for longer and see whether the verdicts hold.", lead)
    elif found.study.trained_here and (improving or not found.longer):
        yield Note(text, lead)


def _test_split(found: Findings) -> Iterator[Note]:
    confirmation = found.confirmations.get(found.study.target)
    sampling = confirmation.sampling if confirmation else None
    text = "The search's intervals cover the luck of seeds, not the choice of evaluation examples."
    if (folds := found.criteria.folds) > 1:
        text = f"The search's intervals cover the luck of seeds and the differences between {folds} folds."
        if confirmation:
            text += f" The confirmation's cover seeds{' and resamples of the test split' if sampling else ' alone'}."
    elif confirmation and not sampling:
        text = "There are no per-example scores, so all intervals cover the luck of seeds, not the choice of examples."
    elif sampling and sampling.by_group:
        text += f" The confirmation covers both, by resampling the test split's {sampling.groups} speakers or groups."
    elif sampling:
        text += f" The confirmation covers both, by resampling the test split's {sampling.examples:,} examples."
    yield Note(text, "The evaluation set is a sample too.")
    if found.study.recipes_tested > 1:
        yield Note(
            "If you keep the one that confirms best, its gain is flattered: the test split has become validation.",
            f"{found.study.recipes_tested} recipes have been tried on this test split.",
        )


def _unclear(found: Findings) -> Iterator[Note]:
    study = found.study
    if effects := sorted((e for e in found.ranked if e.more_seeds), key=lambda effect: effect.more_seeds or 0):
        needs = [effect.seeds + (effect.more_seeds or 0) for effect in effects]
        within_reach = [seeds for seeds in needs if seeds <= max(20, min(needs[0], MOST_SEEDS_ADVISED))]
        yield Note(
            "If the gains stay as measured, the further seeds that would settle each are "
            f"{listing(f'{more_seeds(effect)} for {effect.arm}' for effect in effects)}.",
            "Unclear does not mean no effect.",
            study.rerun("seeds", max(within_reach)) if within_reach else "",
        )
    if found.criteria.folds > 1 and any(effect.verdict == "unclear" for effect in found.ranked):
        yield Note(
            "More seeds settle a verdict only if the folds agree on the gain. If they do not, it takes more data.",
            "Unclear does not mean no effect.",
        )
    if any(effect.seeds == 1 and effect.why for effect in found.ranked):
        yield Note("Run five or more.", "One seed cannot show how much runs vary.", study.rerun("seeds", 5))


def _scale(found: Findings) -> Iterator[Note]:
    other = "points" if found.units.ratio else "ratio"
    option = found.study.option("scale", other)
    plain = "in points" if found.units.percent else "as differences"
    text = f"Gains that overlap {plain} can add up as ratios: {option} shows the other scale."
    if found.analysis.pairs and all(not score <= 0 for runs in found.scores().values() for score in runs.values()):
        pairs = compare(found.scores(), replace(found.criteria, scale=other, margin=None), found.comparison).pairs
        here = {(pair.first, pair.second): pair.verdict for pair in found.analysis.pairs}
        changes = [
            f"{pair.first}+{pair.second} goes from {here[pair.first, pair.second]} to {pair.verdict}"
            for pair in pairs
            if here.get((pair.first, pair.second), pair.verdict) != pair.verdict and math.isfinite(pair.excess)
        ]
        text += f" There {listing(changes) or 'every pair has the same verdict'}."
    if skipped := [condition for condition in found.conditions if condition not in found.analyses]:
        text += f" A score of 0 has no ratio, so there are no verdicts in {listing(skipped)}."
    if found.units.percent or found.units.ratio:
        yield Note(text, f"Gains are on the {found.criteria.scale} scale.")
    else:
        yield Note(text, f"Gains are differences of {found.study.metric}, in {found.units.unit or 'its own units'}.")


def _model(found: Findings) -> Iterator[Note]:
    if found.study.model:
        yield Note(
            "A verdict on a small model may not carry over to a large one.", f"The model is {found.study.model}."
        )


def _warnings(found: Findings) -> Iterator[Note]:
    return (Note(warning, "Warning:") for warning in found.study.warnings)
