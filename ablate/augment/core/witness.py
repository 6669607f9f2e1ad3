"""Tell a study which augmentations its training script really ran, in whichever of the script's processes."""

import functools
import os
from contextlib import suppress
from pathlib import Path

VARIABLE = "ABLATE_APPLIED"  # names a folder, and is set only for a script that ablate starts
FOLDER = os.environ.get(VARIABLE)


def mark_of(folder: str | Path, name: str) -> Path:
    return Path(folder, name.encode().hex())


@functools.cache
def ran(name: str) -> None:
    if FOLDER:
        with suppress(OSError):  # in a container, the folder may be out of reach
            mark_of(FOLDER, name).touch()
