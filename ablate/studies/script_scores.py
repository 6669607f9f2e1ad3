"""How to read the runs of a user's training script, and what they give reason to doubt."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

from ablate.directions import usual_direction
from ablate.errors import InputError, nearest
from ablate.records import RunRecord
from ablate.report.wording import listing

NO_SPLIT = (
    "There is no confirmation on test data. The command has no {split}, so every score comes from the data that also "
    "chose the recipe, which flatters it. Add {split}, and let the script score its test data when given test."
)
NO_SEED = (
    "The command has no {seed}. If the script fixes its own, the intervals leave out the luck of training and are too "
    "narrow. Add {seed}, and seed the script with it."
)


def has_test_split(run: RunRecord) -> bool:
    return "split" in run.about.get("placeholders", ["split"])


def script_direction(run: RunRecord, metric: str) -> bool:
    """Whether higher is better. It is settled when the scores are read, so that a correction trains nothing again."""
    given, printed = run.about["directions"], list(run.higher_is_better)
    if metric in given:
        return given[metric]
    if unknown := [name for name in given if name not in printed]:  # it may be this metric, misspelt
        key = f"trainer.{'higher' if given[unknown[0]] else 'lower'}_is_better"
        raise InputError(f"{key} names {unknown[0]}, which the script does not print; {nearest(unknown[0], printed)}")
    return usual_direction(metric) is not False


def alerts(runs: Sequence[RunRecord], metric: str, limits: Mapping[str, float | None]) -> Iterator[str]:
    """From a script's finished runs. `limits` are the margin and the guards, by their keys."""
    about = runs[0].about
    if unseen := dict.fromkeys(name for run in runs for name in run.changed):
        yield (
            f"The script was not seen to apply {listing(unseen)}. Unless it does so with code of its own or in a "
            "container, that is not what was measured. Load the recipe with Compose.load, and in training call "
            "recipe.waveform on the audio and recipe.features on the features."
        )
    yield from [note for run in runs for note in run.notes if note.startswith("The recipe")][:1]
    if _never_differ(runs, lambda run: run.seed):
        yield (
            "No augmentation changed any score. Check that the script trains on what the recipe returns, that it "
            "starts afresh in each run, and that its scores leave room for a gain."
        )
    if "seed" not in about["placeholders"]:
        yield NO_SEED
    elif _never_differ([run for run in runs if not run.parts], lambda run: None):
        yield (
            "The baseline scored the same with every seed. If the script ignores {seed}, each gain is set against one "
            "lucky or unlucky run, and its interval is too narrow."
        )
    if metric not in about["directions"] and usual_direction(metric) is None:
        yield (
            f"Higher {metric} was taken to be better. If it is not, every verdict is the wrong way round: add "
            f"trainer.lower_is_better=[{metric}]. If it is, say so with trainer.higher_is_better=[{metric}]."
        )
    largest = max(abs(scores[metric]) for run in runs for scores in run.scores.values() if metric in scores)
    for key, limit in limits.items():
        if limit and limit >= largest:
            yield f"{key}={limit:g} exceeds every score. It is in the script's units, which reach {largest:.3g}."
    if not has_test_split(runs[0]):
        yield NO_SPLIT


def _never_differ(runs: Sequence[RunRecord], group_of: Callable[[RunRecord], object]) -> bool:
    """Whether runs of one group and split were repeated, and always with the same scores."""
    groups: dict[object, dict[str, object]] = defaultdict(dict)
    for run in runs:
        groups[run.split, group_of(run)][run.key] = run.scores
    repeats = [list(group.values()) for group in groups.values() if len(group) > 1]
    return bool(repeats) and all(scores == group[0] for group in repeats for scores in group)
