"""Audacity's label tracks: lines of start, end and label between tabs, in a file beside each recording.

Tracks that were joined into one file have the recording's name before the start.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from ablate.data.entries import Reading
from ablate.data.layouts.annotations import TEXT_SUFFIXES, Stretch, files_of, read_annotations
from ablate.data.layouts.source import Source
from ablate.errors import InputError
from ablate.tables import first_lines, read_text

_TIME = r"-?\d++(?:[.,]\d*+)?(?:[eE][-+]?\d+)?"  # Audacity has written decimal commas in some locales
_AS_EXPORTED = re.compile(
    rf"(?:(?![-\d., eE+]*\t)(?P<recording>[^\t\\][^\t]*+)\t)? *(?P<start>{_TIME}) *(?P<mark>\t) *(?P<end>{_TIME}) *"
    r"(?:\t(?P<label>[^\t]*)(?:\t(?P<confidence>[01][.,]\d+|[01]))?)?\t*"
)
# With other separators, only decimals and a word tell a label from a line of any other list of numbers.
_RETYPED = re.compile(r" *(?P<start>\d+[.,]\d+)(?P<mark>[,; ]) *(?P<end>\d+[.,]\d+)(?P=mark) *(?P<label>[^\W\d][^,;]*)")


def fits(source: Source) -> bool:
    return bool(files_of(source, TEXT_SUFFIXES, _is_track))


def read(source: Source) -> Reading:
    files = files_of(source, TEXT_SUFFIXES, _is_track)
    return read_annotations(source, {file: list(_stretches(file)) for file in files})


def _match(line: str) -> re.Match[str] | None:
    line = line.replace('"', "")  # which spreadsheets add
    return _AS_EXPORTED.fullmatch(line) or _RETYPED.fullmatch(line)


def _is_track(file: Path) -> bool:
    """A title above the labels is allowed, but a header would make it a table."""
    lines = first_lines(file)[:5]
    for place, line in enumerate(lines):
        if match := _match(line):
            return not any(match["mark"] in above.strip(match["mark"]) for above in lines[:place])
    return False


def _stretches(file: Path) -> Iterator[Stretch]:
    begun = False
    for line, content in enumerate(read_text(file).split("\n"), 1):
        if match := _match(content):
            start, end = (float(match[time].replace(",", ".")) for time in ("start", "end"))
            label, found = (match["label"] or "").strip(), match.groupdict()
            if found.get("confidence"):  # BirdNET's, which puts the scientific name before the common one
                label = label.split(", ", 1)[-1]
            yield Stretch(f"line {line}", start, end, label, found.get("recording") or "")
            begun = True
            continue
        is_title = not begun and not re.match(r"\W*\d+[.,]\d", content)
        is_frequencies = content.lstrip('"').startswith("\\")  # of the label above
        if content.strip(" \t,;") and not (is_title or is_frequencies):
            raise InputError(f"{file} line {line} must hold a start, an end and a label, with tabs between them")
