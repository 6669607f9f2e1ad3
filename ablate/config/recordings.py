"""`noises=` and `rooms=`: one word for the recordings of an augmentation, and for other ones in its test condition."""

from dataclasses import dataclass
from typing import Any

from ablate import data
from ablate.config.components import Config
from ablate.config.matched import SITE, with_site_condition
from ablate.data.checks import naming, some
from ablate.files import short_names


@dataclass(frozen=True)
class Use:
    """Where the recordings of one setting go."""

    setting: str
    condition: str
    key: str  # of the condition


USES = {"noise": Use("noises", "noisy", "noise"), "reverb": Use("rooms", "reverberant", "rir")}  # by group
SETTINGS = (*(use.setting for use in USES.values()), SITE)


@dataclass(frozen=True)
class OwnRecordings:
    sources: Config  # for training, by group
    conditions: Any  # all of them, with the held-out recordings in place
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
    return OwnRecordings(sources, with_site_condition(conditions, settings[SITE]), tuple(notes))


def speech_warnings(noises: Any) -> list[str]:
    if noises is None:
        return []
    from ablate.augment.signal.sources import Recordings  # late, as it brings in torch

    with naming("noises"):
        names = short_names(data.with_much_speech(Recordings(noises).paths())).values()
    warning = (
        f"noises: a voice, or a sound like one, fills much of {some(names)}. If that is what the model must recognise, "
        "training would mix in unlabelled words: give the recordings as site= instead."
    )
    return [warning] if names else []
