"""The files that decide what a command does: those that it names, and the user's own modules that they import."""

import glob
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path

from ablate.data import digest_files
from ablate.digests import fingerprint
from ablate.errors import InputError, MissingFileError
from ablate.files import work_folder, write_atomically
from ablate.usercode.modules import imported_by

is_file = os.path.isfile  # unlike Path's, it takes any word, however long


class CommandFiles:
    """`digests` holds each file as it was when this was made. `inputs` are further files, folders or patterns."""

    def __init__(self, words: Sequence[str], inputs: Sequence[str] = ()) -> None:
        self.words, self.inputs = words, inputs
        self.paths = _paths_in(words[1:] if re.fullmatch(r"python[\d.]*(\.exe)?", Path(words[0]).name) else words)
        self.modules = [name for flag, name in pairwise(words) if flag == "-m" and re.fullmatch(r"[\w.]+", name)]
        self._note = work_folder("commands") / f"{fingerprint(os.getcwd(), words)}.json"  # noqa: PTH109
        self.digests = self._read()

    @property
    def script(self) -> str:
        """What people would call the command."""
        code = (path for path in self.paths if path.endswith((".py", ".sh")) and is_file(path))
        return next(code, None) or next(iter(self.modules), self.words[0])

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """Around a run. A file that the run creates is an output of the command, and never counts."""
        now = self._read()
        if changed := [name for name in now | self.digests if now.get(name) != self.digests.get(name)]:
            raise InputError(
                f"{changed[0]} has changed since the runs were planned, so they would not be comparable. "
                f"If the script writes it, name it {{out}}/{Path(changed[0]).name} in the command"
            )
        outputs = [path for path in self.paths if path not in now]
        write_atomically(self._note, json.dumps(outputs))  # beforehand, for the workers that start meanwhile
        try:
            yield
        finally:
            write_atomically(self._note, json.dumps(list(filter(is_file, outputs))))

    def _read(self) -> dict[str, str]:
        outputs = []
        with suppress(FileNotFoundError, ValueError):
            outputs = json.loads(self._note.read_bytes())
        named = [path for path in self.paths if is_file(path) and path not in outputs]
        named += [file for pattern in self.inputs for file in _matching(pattern)]
        for wrapper in [path for path in named if path.endswith(".sh")]:
            inner = _paths_in([Path(wrapper).read_text("utf-8", "replace")])
            beside = (Path(wrapper).parent / Path(path).name for path in inner)  # as in "$(dirname "$0")/train.py"
            named += [path for path in [*inner, *map(str, beside)] if path.endswith((".py", ".sh")) and is_file(path)]
        imported = imported_by([Path(path) for path in named if path.endswith(".py")], self.modules)
        return imported | dict(zip(named, digest_files(named), strict=True))


def _paths_in(words: Iterable[str]) -> list[str]:
    """Whatever may be a path: a word, or a piece of one as in `--config=a.yaml`, `@flags.txt` or `a.csv,b.csv`."""
    pieces = ([word, word.partition("=")[2], *re.split(r"""[\s=,@;'"]+""", word)] for word in words)
    return list(dict.fromkeys(piece for some in pieces for piece in some if piece))


def _matching(pattern: str) -> list[str]:
    path = os.path.expanduser(pattern)  # noqa: PTH111
    pattern = f"{glob.escape(path)}/**" if Path(path).is_dir() else path
    files = [path] if is_file(path) else sorted(filter(is_file, glob.glob(pattern, recursive=True)))  # noqa: PTH207
    if not files:
        raise MissingFileError(f"trainer.inputs: there is no file at {path}")
    return [file for file in files if "__pycache__" not in file]
