"""The words for each kind of caution that stands in the answer."""

from typing import Any

from ablate.analysis.cautions import Caution
from ablate.report.document import Note
from ablate.report.portable import without_folders
from ablate.report.study import Study
from ablate.report.wording import count, listing

SLOW_LEARNING = "Augmentation slows learning, so it may gain more"

# A lead and a text for each doubt, into which its detail goes.
DOUBTS = {
    "synthetic": ("The data is synthetic.", "This shows how ablate works, not what helps on real audio."),
    "unknown groups": (
        "No speakers or other groups are known, so clips were split at random.",
        "If some share a speaker or a recording, the scores are too good and the verdicts may not hold. Name them with "
        "data.speaker_pattern, or a table's column speaker or group.",
    ),
    "leak": ("The splits are not independent.", "{detail}"),
    "confounded": (
        "A class can be told by its speaker or group.",
        "In training, {detail} come from one or two groups that give no other class.",
    ),
    "simulated condition": ("A condition is made by a part of the recipe.", "{detail}"),
    "site": ("The site may have been misjudged.", "{detail}"),
    "rated sound": ("The labels may rate the sound.", "A corrupted clip is scored against its clean original's label."),
    "changes ratings": ("The labels may rate the sound.", "A clip keeps its label, though {detail} may change it."),
    "other data": ("The data is not the tune's.", "{detail}"),
    "digits": (
        "The model writes digits, and the transcripts have none.",
        "Each number then counts as an error. Let the predictor spell numbers as the transcripts do.",
    ),
    "no seed": (
        "The command has no {{seed}}.",
        "If the script fixes its own, the intervals leave out the luck of training. Give it {{seed}}.",
    ),
    "no split": (
        "Nothing is confirmed on test data.",
        "The command has no {{split}}, so every score comes from the data that also chose the recipe. "
        "Add {{split}}, and let the script score its test data when given test.",
    ),
    "wrong input": ("The script may misuse the recipe.", "{detail}"),
    "guessed direction": (
        "The direction of {detail} was guessed when these runs were stored.",
        "If it is wrong, so is every verdict. Repeat the command with trainer.lower_is_better or "
        "trainer.higher_is_better.",
    ),
    "short runs": (
        "The runs were too short to judge augmentation.",
        "It slows learning, so what hurts here may help in full training. Set train.epochs to {detail} or more.",
    ),
    "pilot budget": ("The budget cut training short, at {detail} epochs.", f"{SLOW_LEARNING}: raise the budget."),
    "pilot limit": (
        "The pilot reached its limit at {detail} epochs.",
        f"{SLOW_LEARNING}: try a larger train.epochs.",
    ),
    "pilot failure": ("A failed run ended the pilot, at {detail} epochs.", f"{SLOW_LEARNING}: set train.epochs."),
    "no examples": (
        "This may look surer than the experiment's own report.",
        "A table holds no per-example scores, so its intervals may leave out the choice of clips.",
    ),
    "other question": ("The runs on the test split are of {detail},", "which is not the best for this question."),
    "unknown design": (
        "These verdicts are not those of the design that chose the runs, {detail}.",
        "A table does not say which arms its design sets against which, so each is set against the baseline. An arm "
        "that was picked for its score looks better than it is. Prefer the study's own report.",
    ),
}


def in_words(study: Study, caution: Caution) -> Note:
    if caution.kind in DOUBTS:
        lead, text = (each.format(**without_folders(caution.facts)) for each in DOUBTS[caution.kind])
    else:
        lead, text = _measured(study, caution.kind, **caution.facts)
    return Note(text, lead)


def _measured(study: Study, kind: str, **facts: Any) -> tuple[str, str]:
    """The lead and the text of a caution that the scores gave."""
    units = study.units
    match kind:
        case "lost runs":
            lost = listing(count(facts[status], f"{status} run") for status in ("failed", "missing") if facts[status])
            text = "Runs that are left out widen the intervals, and flatter an arm if its bad runs are those that fail."
            return f"{lost}, of {listing(facts['arms'], 4)}.", text
        case "unscored":
            gaps = listing(f"{count(runs, 'run')} in {name}" for name, runs in facts["counts"].items())
            return f"There is no {study.metric} for {gaps}.", "They finished, and count where they have a score."
        case "inert":
            shares = listing(f"{name} changed {share:.0%}" for name, share in facts["shares"].items())
            has_front_end = any(recipe["tested_with"] for recipe in study.recipes.values()) or not study.recipes
            hint = "Check its p and its strength, and that the clips are long enough."
            if not has_front_end:
                hint = "In training, call recipe.waveform on the audio and recipe.features on the features."
            lead = (
                f"{listing(facts['shares'])} {'seldom or never changed the input' if has_front_end else 'never ran'}."
            )
            return lead, f"Of the examples checked, {shares}, so its verdict says little. {hint}"
        case "same scores":
            return "No augmentation changed any score.", (
                "Check that training uses what the recipe returns, that it starts afresh in each run, and that the "
                "scores leave room for a gain."
            )
        case "same baseline":
            text = "If training ignores the seed, each gain rests on one run, and its interval is too narrow."
            return "The baseline scored the same with every seed.", text
        case "large limit":
            text = f"It is in the units of the scores, which reach {facts['largest']:.3g}."
            return f"{facts['key']}={facts['limit']:g} exceeds every score.", text
        case "longer differs":
            changes = (
                f"{a.arm} goes from {a.verdict} ({units.gain(a.gain)}) to {b.verdict} ({units.gain(b.gain)})"
                for a, b in facts["effects"]
            )
            return "Longer training gave another verdict:", f"{listing(changes)}."
        case "stopped early":
            text = "What hurts in short training may help in long; the report says how to find out."
            return f"Training stopped before {listing(facts['arms'])} had levelled off.", text
        case "few groups":
            groups = count(facts["count"], study.group_word.removesuffix("s"))
            cure = (
                f" folds=5 rotates the {study.group_word}."
                if facts["split"] == "validation" and study.recipe_path
                else ""
            )
            return f"The {facts['split']} split has only {groups}.", f"Its intervals cannot say what others gain.{cure}"
        case "test reused":
            text = "If you keep the best of those results, its gain is flattered."
            return f"In this store, this test split has been used {facts['uses']:,} times.", text
        case "guard":
            guard = facts["guard"]
            text = f"It allows a loss of {units.size(guard.limit)}, and the gain there is {units.effect(guard.effect)}."
            return f"The guard on {guard.condition} may be broken.", text
    valid, test = (units.gain(facts[split]) for split in ("valid", "test"))
    is_joined = len(study.found.confirmation.sets) > 1
    ending = f"Some {study.group_word} may gain nothing." if is_joined else "Count on the smaller."
    text = f"The gain is {valid}{units.suffix} on validation and {test} on the test split. {ending}"
    return "Validation and test disagree.", text
