"""Write results into a user's folder without replacing or deleting anything that ablate did not write.

A hidden ledger in the folder holds the digest of each file as ablate left it.
"""

import hashlib
import itertools
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from ablate.errors import OccupiedError
from ablate.files import write_atomically

LEDGER = ".ablate-written"
Ledger = set[tuple[str, str]]  # name and digest


def check(folder: Path, names: Iterable[str]) -> None:
    """Raise OccupiedError if one of these files exists and ablate did not write it, or it was edited since."""
    ledger = _read_ledger(folder)
    _refuse(folder, [name for name in names if not (_has_lost_ledger(folder) or _is_free(folder, name, ledger))])


def write(folder: Path, files: Mapping[str, str | bytes], *, remove: Iterable[str] = ()) -> list[Path]:
    """Write all the files, or none if one is in the way. Of the names in `remove`, delete those that are ours."""
    before, remove = _read_ledger(folder), list(remove)
    if _has_lost_ledger(folder):  # nothing tells which files were edited, so all are kept
        before = {(name, _digest(content)) for name, content in copy_aside(folder, [*files, *remove])[1].items()}
    new = {(name, _digest(content)) for name, content in files.items()}
    _refuse(folder, [name for name in files if not _is_free(folder, name, before | new)])
    stale = {name for name in remove if name not in files and _is_ours(folder, name, before)}
    if not files and not stale:
        return []

    _write_ledger(folder, before | new)  # both versions count until the end, so that a kill blocks nothing
    for name, content in files.items():
        write_atomically(folder / name, content)
    for name in stale:
        (folder / name).unlink(missing_ok=True)
    _write_ledger(folder, {entry for entry in before if entry[0] not in {*files, *stale}} | new)
    return [folder / name for name in files]


def copy_aside(folder: Path, names: Iterable[str]) -> tuple[Path, dict[str, bytes]]:
    """Copy those of these files that exist to `<folder>.earlier-N`, and return that folder and their content."""
    files = {name: (folder / name).read_bytes() for name in names if (folder / name).is_file()}
    ledger = {(name, _digest(content)) for name, content in files.items()}
    # Beside the folder, not within it, since a recipe's paths are relative.
    copies = (Path(f"{os.path.normpath(folder.absolute())}.earlier-{number}") for number in itertools.count(1))
    copy = next(copy for copy in copies if not copy.exists() or _read_ledger(copy) == ledger)
    write(copy, files)
    return folder.parent / copy.name, files


def _has_lost_ledger(folder: Path) -> bool:
    """Whether it holds a result of ours, as one that was copied without its hidden file does."""
    if (folder / LEDGER).exists() or not (folder / "runs.csv").is_file():
        return False
    with (folder / "runs.csv").open("rb") as table:
        return bool(re.match(rb"arm,seed,phase,split,.*\b(run_id|question)\b", table.readline(10_000)))


def _refuse(folder: Path, names: list[str]) -> None:
    if blocking := next((path for path in (folder, *folder.parents) if path.is_file()), None):
        raise OccupiedError(f"{blocking} is a file, and the results need a folder there: choose another folder")
    if names:
        them = "them" if names[1:] else "it"
        raise OccupiedError(
            f"this would replace {', '.join(str(folder / name) for name in names)}, which ablate did not write or "
            f"somebody has edited: move or delete {them}, or choose another name or folder"
        )


def _is_free(folder: Path, name: str, ledger: Ledger) -> bool:
    path = folder / name
    if not path.exists():
        return not path.is_symlink()
    return (path.is_file() and path.stat().st_size == 0) or _is_ours(folder, name, ledger)


def _is_ours(folder: Path, name: str, ledger: Ledger) -> bool:
    path = folder / name
    return path.is_file() and (name, _digest(path.read_bytes())) in ledger


def _digest(content: str | bytes) -> str:
    """The same whichever line endings git has given the file."""
    data = content.encode() if isinstance(content, str) else content
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()


def _read_ledger(folder: Path) -> Ledger:
    text = (folder / LEDGER).read_text("utf-8", "replace") if (folder / LEDGER).is_file() else ""
    return {(name, digest) for digest, name in re.findall(r"^(\w{64})  (.+)$", text, re.MULTILINE)}


def _write_ledger(folder: Path, ledger: Ledger) -> None:
    lines = [f"{digest}  {name}\n" for name, digest in sorted(ledger)]
    write_atomically(folder / LEDGER, "# The files that ablate wrote here, and so may replace.\n" + "".join(lines))
