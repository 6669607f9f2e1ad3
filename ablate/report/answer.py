"""The answer in a few sentences: what to train with, what that gains, what to avoid, and what a search added."""

import math
from collections.abc import Iterator

from ablate.analysis.arms import BASELINE, DEFAULT, RECIPE, parts_of
from ablate.analysis.chance import chance_level
from ablate.analysis.measurements import CONFIRM, SEARCH, TIMING_RUNS
from ablate.analysis.verdicts import Effect
from ablate.documents import YAML_ENDINGS
from ablate.report.document import Note
from ablate.report.portable import without_folders
from ablate.report.study import Study
from ablate.report.wording import count, listing

STILL_OPEN = "More seeds or data could still show a gain."


def advice(study: Study) -> Note:
    """What to train with. Only a confirmed gain is called one."""
    decision, advised = study.decision, study.decision.advised or BASELINE
    match decision.reason:
        case "unfinished":
            again = "call" if study.from_python else "command"
            return Note(f"Runs are still to come. The same {again} goes on from here.", "No recipe yet.")
        case "failed":
            return Note(f"Too few runs gave a score for {study.objective}, so nothing can be compared.", "No recipe.")
        case "chance":
            return _learned_nothing(study)
        case "no gain":
            return _no_gain(study)
        case "unconfirmed":
            gain = study.units.effect(decision.gain) if decision.gain else "unknown"
            text = f"Its gain in {study.objective} is {gain}. The scores that picked it also flatter it."
            costs = _costs(study, dict(study.found.validated))
            return Note(f"{text} {costs}".strip(), f"{advised} looks best, but is not confirmed.")
    effects = {name: study.found.confirmation.gain(advised, BASELINE, name) for name in study.found.conditions}
    text = f"{_gain_sentence(study, advised)} {_costs(study, effects)}".strip()
    if decision.reason == "confirmed":
        return Note(text, f"Train with {study.parts(advised)}.", verdict="helps")
    return Note(text, f"The best guess is {study.parts(advised)}, but its gain is not confirmed.")


def brief(study: Study) -> Iterator[Note]:
    """What follows the advice."""
    if study.decision.advised is None:
        return
    if harmful := list(_harmful(study)):
        yield Note(f"{listing(harmful, 6)}.", "Avoid", verdict="hurts")
    elif study.found.ranked or (study.found.ladders.is_modelled() and not study.has_short_trials):
        yield Note("No candidate was shown to hurt.")
    yield from _helping_elsewhere(study)
    if study.has_default:
        yield from _fitted(study)
        yield _search(study)


def headline(study: Study) -> str:
    """The gain, for the list of studies."""
    decision = study.decision
    if decision.gain and decision.reason != "unconfirmed":
        return f"{study.metric} {study.units.effect(decision.gain)}, {decision.reason}"
    return {"chance": "no better than chance", "no gain": "none", "unconfirmed": "not confirmed"}.get(
        decision.reason, ""
    )


def scored_on(study: Study) -> str:
    """The held-out data of the confirmation, as in "the test split and 4 validation folds"."""
    sets = study.found.confirmation.sets
    folds = sum(name.startswith("fold") for name in sets)
    names = {"the test split": "test" in sets, "the validation split": "valid" in sets}
    return listing(name for name, is_used in (names | {count(folds, "validation fold"): folds}).items() if is_used)


def has_searched(study: Study) -> bool:
    return len(study.found.ladders.runs) > TIMING_RUNS


def follows_search(study: Study) -> bool:
    """Whether a tune's finalists came from a search: its own, or that of the tune which it confirms."""
    return study.search_ended != "unneeded" and bool(study.confirms or has_searched(study))


def _gain_sentence(study: Study, arm: str) -> str:
    confirmation, units = study.found.confirmation, study.units
    gain, (before, after) = confirmation.gain(arm), (units.amount(confirmation.score(name)) for name in (BASELINE, arm))
    interval = gain.why or f"{units.level} interval: {units.interval(gain.low, gain.high)}"
    return (
        f"With fresh seeds, on {scored_on(study)}, {study.objective} went from {before} to {after}: "
        f"a gain of {units.gain(gain.gain)}{units.suffix} ({interval})."
    )


def _costs(study: Study, effects: dict[str, Effect]) -> str:
    costs = [f"{study.units.size(e.gain)} in the {name} condition" for name, e in effects.items() if e.high < 0]
    return f"It costs {listing(costs)}." if costs else ""


def _learned_nothing(study: Study) -> Note:
    measured, units = study.evidence.measured, study.units
    scores = (measured.mean(BASELINE, phase, "clean") for phase in (CONFIRM, SEARCH))
    score = units.amount(next(filter(math.isfinite, scores), math.nan))
    return Note(
        f"Its clean {study.metric} is {score}, where guessing scores {units.amount(chance_level(study.evidence))}, and "
        "no arm clearly beats that. Check that the labels belong to the clips, that ablate data reads them as you "
        "meant, and that there are enough clips and epochs.",
        "The model learned nothing, so there is no recipe.",
        verdict="hurts",
    )


def _no_gain(study: Study) -> Note:
    found, units = study.found, study.units
    lead = "Train with your base alone." if study.has_base else "Train without augmentation."
    if not study.decision.rejected:
        score = found.measured.mean(BASELINE, SEARCH if found.confirmation.runs.empty else CONFIRM)
        text = f"Nothing beat its {study.objective} of {units.amount(score)} by more than {units.size(found.margin)}."
        if score == (1 if found.criteria.higher_is_better else 0):
            text += " If that is the best possible, only harder data or another target can show a gain."
        elif any(effect.high > effect.margin for effect in found.ranked):
            text += f" {STILL_OPEN}"
        return Note(text, lead)
    outcomes = {"failed": "mostly failed", "guard": "broke a guard", "hurts": "hurt"}
    sentences, verdict = [], "hurts" if "hurts" in study.decision.rejected.values() else ""
    for arm, why in study.decision.rejected.items():
        gain, name = units.effect(found.confirmation.gain(arm)), study.called(arm)
        sentences.append(f"{name} {outcomes.get(why, 'did not gain')}, at {gain}")
        effects = {condition: found.confirmation.gain(arm, BASELINE, condition) for condition in found.conditions}
        gains = [f"{units.size(e.gain)} in the {condition} condition" for condition, e in effects.items() if e.low > 0]
        sentences[-1] += f", though it gained {listing(gains)}" if gains and why != "guard" else ""
    text = f"In {study.objective}, on {scored_on(study)}, {'; '.join(sentences)}."
    unsettled = (found.confirmation.gain(arm) for arm, why in study.decision.rejected.items() if why == "no gain")
    if any(effect.high > effect.margin for effect in unsettled):
        text += f" {STILL_OPEN}"
    return Note(text, lead, verdict=verdict)


def _helping_elsewhere(study: Study) -> Iterator[Note]:
    """What the recipe lacks, and a user whose audio is not the target's would want."""
    found, advised = study.found, study.decision.advised or BASELINE
    named = {*parts_of(advised), *(effect.arm for effect in found.ranked if effect.verdict == "hurts")}
    for condition, analysis in list(found.analyses.items())[1:]:
        # A part that gains less alone than the recipe does may add nothing to it.
        is_rival = advised != BASELINE and found.confirmation.has_scores and study.gains_are_over_baseline
        reached = found.confirmation.gain(advised, BASELINE, condition).gain if is_rival else 0
        helping = [e for e in analysis.gains if e.verdict == "helps" and e.arm not in named and not e.gain < reached]
        if helping and condition != "clean":
            gains = listing((f"{e.arm} ({study.units.gain(e.gain)}{study.units.suffix})" for e in helping), 4)
            setting = study.option("target", condition)
            yield Note(f"The {condition} condition gains from {gains}: if that is what matters, use {setting}.")


def _harmful(study: Study) -> Iterator[str]:
    found, units = study.found, study.units
    for effect in reversed([effect for effect in found.ranked if effect.verdict == "hurts"]):
        gains = {name: {e.arm: e for e in analysis.gains}.get(effect.arm) for name, analysis in found.analyses.items()}
        helping = listing(name for name, other in gains.items() if other and other.verdict == "helps")
        though = f", though it helps on {helping}" if helping else ""
        yield f"{effect.arm} ({units.gain(effect.gain)}{units.suffix}{though})"
    # What harms a trained model in a few epochs may only be slow to learn.
    if not study.has_short_trials and (levels := found.ladders.levels(study.decision.advised or BASELINE)):
        for level, effect in found.ladders.harmful(levels):
            strength = without_folders(found.ladders.ladders[effect.arm].in_words[level - 1])
            name = f"{effect.arm} from level {level}" if level > 1 else effect.arm
            yield f"{name} ({units.gain(effect.gain)}{units.suffix} on validation, for {strength})"


def _fitted(study: Study) -> Iterator[Note]:
    done = {how: [group for group in study.fitted if study.fitted[group] == how] for how in ("left out", "weakened")}
    if changes := [f"{how} {listing(groups)}" for how, groups in done.items() if groups]:
        yield Note(
            f"The probe {', and '.join(changes)}: at the preset's strength, a model lost too many of the labels."
        )
    if untested := [group for group, how in study.fitted.items() if how == "untested"]:
        text = "Such a part stays at the preset's strength, which may change the labels."
        yield Note(text, f"The probe failed for {listing(untested)}.")


def _search(study: Study) -> Note:
    """What the search added to the default, and what it cost."""
    confirmation, runs = study.found.confirmation, study.found.ladders.runs
    preset = without_folders(study.preset) if study.preset.endswith(YAML_ENDINGS) else f"the {study.preset} preset"
    default = f"the default, which is {preset}" if study.preset else "the default"
    default += " as the probe fitted it" if set(study.fitted.values()) - {"untested"} else ""
    default += f" with {listing(study.matched)} matched to the conditions" if study.matched else ""
    if study.search_ended == "unneeded" or not (study.recipe_path or has_searched(study)):
        return Note(f"This tried only {default}.{_on_searching(study)}")
    if not follows_search(study):
        return Note(f"The budget was too small for a search, so this tried only {default}.")
    minutes = runs["seconds"].sum() / 60 if "seconds" in runs else 0
    cost = count(len(runs), "trial" if study.has_short_trials else "run") + (
        f" and {minutes:,.0f} minutes of training" if minutes >= 2 else ""
    )
    stopped = f"which stopped after {cost} as more were unlikely to pay" if study.search_ended else f"of {cost}"
    search = f"The search of {study.confirms}" if study.confirms else f"The search, {stopped},"
    if confirmation.standing_for(RECIPE) == confirmation.standing_for(DEFAULT):
        return Note(f"{search} added nothing: it kept {default}.")
    gain, advised = confirmation.gain(RECIPE, DEFAULT), study.decision.advised
    amount = f"Its pick gained {study.units.effect(gain)} over {default}."
    if advised == confirmation.standing_for(RECIPE):
        return Note(f"{search} added {'to the gain' if gain.verdict == 'helps' else 'nothing that is clear'}. {amount}")
    broke = " It broke a guard." if study.decision.rejected.get(RECIPE) == "guard" else ""
    saved = " It is in searched.yaml." if study.recipe_path else ""
    return Note(f"{search} added nothing. {amount}{broke}{saved}")


def _on_searching(study: Study) -> str:
    if study.confirms or not study.recipe_path:
        return ""
    budget = study.option("budget", "75")
    if study.decision.advised == BASELINE:
        return f" {budget} searches for another recipe."
    return f" A search seldom beats that; {budget} runs one."
