"""Checks of the user's settings, and words for their errors."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ablate.errors import AblateError, InputError, MissingFileError

RULES = 2  # the newest `data.rules`: how splits, folds and the sample rate are chosen. A stored result keeps its own.


def check_number(key: str, value: object, low: float, high: float, *, whole: bool = False) -> None:
    if isinstance(value, bool) or not isinstance(value, int if whole else (int, float)) or not low <= value <= high:
        raise InputError(f"{key} must be a {'whole ' if whole else ''}number from {low:,} to {high:,}, not {value!r}")


def check_flag(key: str, value: object) -> None:
    if not isinstance(value, bool):
        raise InputError(f"{key} must be true or false, not {value!r}")


def user_path(key: str, path: object) -> Path:
    """A path as the user typed it, which must exist. A folder named 2024 comes from the command line as a number."""
    found = Path(os.path.expanduser(str(path))).absolute()  # noqa: PTH111 (pathlib's fails on an unknown ~name)
    if not os.path.exists(found):  # noqa: PTH110 (pathlib's fails on a name that is too long)
        raise MissingFileError(f"There is no file or folder at {found} ({key})")
    return found


@contextmanager
def naming(key: str) -> Iterator[None]:
    """Put the config key before the errors of code that knows a value only by its argument's name."""
    try:
        yield
    except AblateError as error:
        raise type(error)(f"{key}: {error}") from None


def some(names: Iterable[str], most: int = 5) -> str:
    """Names for a message: the first few, and how many more there are."""
    ordered = sorted(map(str, names))
    return ", ".join(ordered[:most]) + (f" and {len(ordered) - most} more" if len(ordered) > most else "")


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"
