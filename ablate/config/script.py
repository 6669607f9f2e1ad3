"""The settings of a user's training script, and what they make of the others."""

from collections.abc import Sequence

from ablate.config.components import Config, mapping, require
from ablate.config.transforms import build_transform
from ablate.config.words import Override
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


def names_command(words: Sequence[Override]) -> bool:
    """Whether these words put a script in place of our loop. A function of the user's may take a `command` too."""
    given = {word.key for word in {word.key: word for word in words}.values() if word.values not in ((), ("null",))}
    return "trainer.command" in given and "trainer._target_" not in given


def unread_notes(words: Sequence[Override]) -> list[str]:
    given = [word for word in words if word.values != ("null",)] if names_command(words) else []
    unread = [word.key for word in given if word.root in OUR_LOOP]
    return [f"Warning: {key} has no effect on your script: give it its settings in the command." for key in unread]


def kept_for_confirm(tuned: Sequence[Override], changes: Sequence[Override]) -> list[Override]:
    """Between our loop and a script, nothing carries over that speaks of the data, the model or the scores."""
    before = names_command(tuned)
    if any(word.key == "trainer._target_" and word.values != ("null",) for word in changes):
        after = False
    else:
        after = names_command(changes if not before else [*tuned, *changes])
    if before == after:
        return list(tuned)
    dropped = (*OUR_LOOP, "data", "trainer", "metric", "target", "guard")
    return [word for word in tuned if word.root not in dropped and not word.key.startswith("task.")]


def suits_any_script(config: Config) -> bool:
    """Masks need a call after the script's front end, and mixing needs its labels, so a user has to ask for those."""
    return all(leaf.domain == "waveform" and not leaf.mixes for leaf in build_transform(config).leaves())
