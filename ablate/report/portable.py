"""Keep this machine's folders out of reports, since they get committed and sent around."""

import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

_FOLDERS_OF_ABSOLUTE_PATH = re.compile(r"""(?<![^\s='"(\[,])/(?:[^\s/'",]+/)+""")


def portable_fields(subject: Any, *, commands: Iterable[str], prose: Iterable[str]) -> dict[str, Any]:
    """The named fields of a study or a tune, and its `runs`, without folders.

    Commands must still run, so in them a path outside the working and home folders stays as it was typed.
    """
    runs = subject.runs
    errors = {"error": _each_text(runs["error"].tolist(), _without_folders)} if "error" in runs else {}
    return {
        **{name: _each_text(getattr(subject, name), _relative) for name in commands},
        **{name: _each_text(getattr(subject, name), _without_folders) for name in prose},
        "runs": runs.assign(**errors),
    }


def _each_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, Mapping):
        return {key: _each_text(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_each_text(item, change) for item in value]
    return change(value) if isinstance(value, str) and "/" in value else value


def _relative(text: str) -> str:
    for folder, short in ((Path.cwd(), ""), (Path.home(), "~/")):
        text = re.sub(rf"(?<![\w./~-]){re.escape(str(folder))}/", short, text)
    return text


def _without_folders(text: str) -> str:
    return _FOLDERS_OF_ABSOLUTE_PATH.sub(".../", _relative(text))
