"""Write results into a user's folder without replacing or deleting anything that ablate did not write.

A hidden ledger in the folder holds the digest of each file as ablate left it.
"""

import hashlib
import html
import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from ablate.errors import OccupiedError
from ablate.files import write_atomically

LEDGER = ".ablate-written"
Ledger = set[tuple[str, str]]  # name and digest


def check(folder: Path, names: Iterable[str]) -> None:
    """Raise OccupiedError if one of these files exists and ablate did not write it, or it was edited since."""
    names = list(names)
    ledger = _read_ledger(folder, names)
    _refuse(folder, [name for name in names if not _is_free(folder, name, ledger)])


def write(folder: Path, files: Mapping[str, str | bytes], *, remove: Iterable[str] = ()) -> list[Path]:
    """Write all the files, or none if one is in the way. Of the names in `remove`, delete those that are ours."""
    before = _read_ledger(folder, files)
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


def _read_ledger(folder: Path, names: Iterable[str]) -> Ledger:
    """Its entries, and entries for the files that are plainly ours although it does not list them."""
    ledger = {(name, digest) for digest, name in re.findall(r"^(\w{64})  (.+)$", _text(folder / LEDGER), re.MULTILINE)}
    listed = {name for name, _ in ledger}
    plainly_ours = {name for name in names if name not in listed and _PREVIEW_PAGE.match(_text(folder / name))}
    if "report.html" not in listed:
        plainly_ours |= set(_report_without_ledger(folder)) - listed
    return ledger | {(name, _digest((folder / name).read_bytes())) for name in plainly_ours}


def _write_ledger(folder: Path, ledger: Ledger) -> None:
    lines = [f"{digest}  {name}\n" for name, digest in sorted(ledger)]
    write_atomically(folder / LEDGER, "# The files that ablate wrote here, and so may replace.\n" + "".join(lines))


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""


# Version 0.1 kept no ledger, so its files are told by their content.

_REPORT_PAGE = re.compile(r' · ablate</title>\n<link rel="icon" href="data:,">\n.*</main>\n</body>\n</html>\n\Z', re.S)
_PREVIEW_PAGE = re.compile(r"<!doctype html>.{,200}<title>Preview of .{,999}code, \.draws \{ font:", re.S)
_SAME_WRITE_SECONDS = 60  # the recipe came after the page, and waited for torch to load
_MARKUP = {"sh", "python", "text", "details", "summary", "xmlns", "http", "www", "w", "org", "rect"}
_PLOT = r'<svg xmlns="http://www.w3.org/2000/svg" width="\d+" height="\d+" viewBox="[\d ]+" role="img">\n<title>'
_OPENINGS = {
    "report.md": r"# .*\n\n.* is better · design: ",
    **{f"{name}.svg": _PLOT for name in ("effects", "strength", "path", "curves")},
    "runs.csv": r"arm,seed,.*\bdesign,looks,(.*,)?question\n",
    "effects.csv": r"arm,gain,low,high,verdict,seeds,more_seeds,why,condition\n",
    "interactions.csv": r"first,second,added,added_low,added_high,excess,low,high,verdict,why,condition\n",
    "recipe.yaml": r"format: 1\ntested_with:",
}


def _report_without_ledger(folder: Path) -> list[str]:
    """Our page, and each neighbour that opens as ours do, is no younger than the page and agrees with it."""
    page = _text(folder / "report.html")
    if not _REPORT_PAGE.search(page):
        return []
    latest = (folder / "report.html").stat().st_mtime + _SAME_WRITE_SECONDS
    names = ["report.html"]
    for name, opening in _OPENINGS.items():
        text = _text(folder / name)
        if re.match(opening, text) and (folder / name).stat().st_mtime <= latest and _agrees(name, text, page):
            names.append(name)
    return names


def _agrees(name: str, text: str, page: str) -> bool:
    if name == "recipe.yaml":
        return "Compose.load(" in page and not re.search(r"(^|\s)#", text) and _has_parameters_of(page, text)
    return name.endswith(".csv") or _words(text) <= _words(page) | _MARKUP


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", text))


def _has_parameters_of(page: str, recipe: str) -> bool:
    """Whether each transform that the page lists as a candidate has the numbers of one such candidate."""
    import yaml

    rows = [
        {key: _numbers(value) for key, value in re.findall(r"(\w+)=(.*?)(?=, \w+=|$)", html.unescape(row))}
        | {"_target_": target}
        for target, row in re.findall(r">_target_=([\w.]+)([^<]*)", page)
    ]
    try:
        for transform in yaml.safe_load(recipe)["transforms"]:
            own = {key: numbers for key, value in transform.items() if (numbers := _numbers(json.dumps(value)))}
            listed = [row for row in rows if row["_target_"] == transform["_target_"]]
            if listed and not any(all(row.get(key, own[key]) == own[key] for key in own) for row in listed):
                return False
    except (yaml.YAMLError, LookupError, TypeError, AttributeError, ValueError):
        return False
    return True


def _numbers(text: str) -> list[float]:
    """Those of a number or a list of numbers, and none of anything else."""
    plain = re.fullmatch(r"[-+\d.e, \[\]]+", text)
    return [float(number) for number in re.findall(r"-?\d+\.?\d*(?:e[-+]?\d+)?", text)] if plain else []
