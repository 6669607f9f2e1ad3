"""`noises=` and `rooms=`: one word for the recordings of an augmentation, and for other ones in its test condition."""

from dataclasses import dataclass

from ablate import data
from ablate.config.components import Config
from ablate.data.checks import naming


@dataclass(frozen=True)
class Use:
    """Where the recordings of one setting go."""

    setting: str
    condition: str
    key: str  # of the condition


USES = {"noise": Use("noises", "noisy", "noise"), "reverb": Use("rooms", "reverberant", "rir")}  # by group
SETTINGS = tuple(use.setting for use in USES.values())


@dataclass(frozen=True)
class OwnRecordings:
    sources: Config  # for training, by group
    conditions: Config  # all of them, with the held-out recordings in place
    notes: tuple[str, ...]


def own_recordings(settings: Config) -> OwnRecordings:
    """Where the condition is off or has files of its own, or a script does the testing, training gets them all."""
    is_script = isinstance(settings["trainer"], dict) and settings["trainer"].get("command")
    sources, conditions, notes = {}, settings["conditions"], []
    for group, use in USES.items():
        if (source := settings[use.setting]) is None:
            continue
        condition = conditions.get(use.condition) if isinstance(conditions, dict) else None
        if isinstance(condition, dict) and condition.get(use.key) == "builtin" and not is_script:
            with naming(use.setting):
                division = data.divide_recordings(source)
            source = division.training if division.held_out else source
            conditions = conditions | {use.condition: condition | {use.key: division.held_out or "builtin"}}
            notes.append(f"{use.setting.capitalize()}: {division.in_words}.")
        sources[group] = source
    return OwnRecordings(sources, conditions, tuple(notes))
