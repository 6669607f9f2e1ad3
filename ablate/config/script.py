"""The settings of a user's training script, and what they make of the others."""

from collections.abc import Sequence

from ablate.config.components import Config, mapping, require
from ablate.config.overrides import Override
from ablate.config.transforms import build_transform
from ablate.errors import InputError

TARGET = "ablate.training.CommandTrainer"
NO_DATA = "ablate.data.load_none"
LISTS = ("lower_is_better", "higher_is_better", "inputs")
OUR_LOOP = ("model", "train", "features", "conditions")  # settings that only our own loop reads


def config_of(trainer: Config, data: object) -> Config:
    """The `trainer` section in full, where it has a command and names no function."""
    if mapping("data", data).get("_target_") != NO_DATA:
        raise InputError("a script loads its own data: give trainer.command with data=none, and name the data in it")
    given = {key: value for key, value in trainer.items() if key != "_target_" and value is not None}
    settings = mapping("trainer", given, ["command", "timeout", *LISTS])
    for key in settings.keys() & LISTS:
        settings[key] = listed = [settings[key]] if isinstance(settings[key], str) else settings[key]
        is_list = isinstance(listed, list) and all(isinstance(name, str) for name in listed)
        require(is_list, f"trainer.{key}", "a list, as in [a,b]", listed)
    return {"_target_": TARGET, **settings}


def names_command(overrides: Sequence[Override]) -> bool:
    """Whether these overrides put a script in place of our loop. A function of the user's may take a `command` too."""
    given = {
        override.key
        for override in {override.key: override for override in overrides}.values()
        if override.values not in ((), ("null",))
    }
    return "trainer.command" in given and "trainer._target_" not in given


def unread_warnings(overrides: Sequence[Override]) -> list[str]:
    given = [override for override in overrides if override.values != ("null",)] if names_command(overrides) else []
    unread = [override.key for override in given if override.root in OUR_LOOP]
    return [f"{key} has no effect on your script: give it its settings in the command." for key in unread]


def kept_for_confirm(tuned: Sequence[Override], changes: Sequence[Override]) -> list[Override]:
    """Between our loop and a script, nothing carries over that speaks of the data, the model or the scores."""
    before = names_command(tuned)
    if any(override.key == "trainer._target_" and override.values != ("null",) for override in changes):
        after = False
    else:
        after = names_command(changes if not before else [*tuned, *changes])
    if before == after:
        return list(tuned)
    dropped = (*OUR_LOOP, "data", "trainer", "metric", "target", "guard")
    return [override for override in tuned if override.root not in dropped and not override.key.startswith("task.")]


def suits_any_script(config: Config) -> bool:
    """Masks need a call after the script's front end, and mixing needs its labels, so a user has to ask for those."""
    return all(leaf.domain == "waveform" and not leaf.mixes for leaf in build_transform(config).leaves())
