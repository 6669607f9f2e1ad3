"""Keep this machine's folders out of reports, since they get committed and sent around."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ablate.report.study import Study

_FOLDERS_OF_ABSOLUTE_PATH = re.compile(r"""(?<![^\s='"(\[,])/(?:[^\s/'",]+/)+""")
COMMANDS = ("command", "study_command", "train_commands", "recipe_path")
PROSE = ("recipes", "parameters", "in_words", "conditions", "settings", "data", "model", "warnings", "changes")


def portable(study: Study) -> Study:
    """Commands must still run, so in them a path outside the working and home folders stays as it was typed."""
    return replace(
        study,
        **{name: _each_text(getattr(study, name), relative) for name in COMMANDS},
        **{name: without_folders(getattr(study, name)) for name in PROSE},
        relatives=list(map(portable, study.relatives)),
    )


def without_folders(value: Any) -> Any:
    """Text, or plain data with text in it, in which each absolute path has only its last part."""
    return _each_text(value, lambda text: _FOLDERS_OF_ABSOLUTE_PATH.sub(".../", relative(text)))


def _each_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, Mapping):
        return {key: _each_text(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_each_text(item, change) for item in value]
    return change(value) if isinstance(value, str) and "/" in value else value


def relative(text: str) -> str:
    for folder, short in ((Path.cwd(), ""), (Path.home(), "~/")):
        text = re.sub(rf"(?<![\w./~-]){re.escape(str(folder))}/", short, text)
    return text
