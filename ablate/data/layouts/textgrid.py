"""Praat's TextGrids, in the long or the short text form, each named for its recording."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from praatio.utilities.errors import PraatioException
from praatio.utilities.textgrid_io import parseTextgridStr

from ablate.data.checks import some
from ablate.data.entries import Reading
from ablate.data.layouts.annotations import Stretch, files_of, read_annotations
from ablate.data.layouts.source import Source
from ablate.errors import InputError
from ablate.tables import column_name, first_lines, read_text

Tier = dict[str, Any]
_EVERY_TIER = "tier"  # as the name of a column: it holds each tier's own name
_STATED_SIZE = re.compile(r'"IntervalTier"\s+\S.*\s+\S.*\s+\S.*\s+(?:intervals: *size *= *)?(\d+)')
_EXPONENT = re.compile(r"(?m)(?:^|(?<== ))\d[\d.]*[eE][-+]?\d+(?= *$)")


def fits(source: Source) -> bool:
    return bool(_files(source))


def read(source: Source) -> Reading:
    grids = {file: _interval_tiers(file) for file in _files(source)}
    given = {field: column_name(str(name)) for field, name in source.given_columns.items() if name}
    field = "text" if source.kind.field == "text" else "label"
    chosen = _chosen_tiers(source, grids, field, given)
    stretches = {file: list(_stretches(tiers, chosen, given, field)) for file, tiers in grids.items()}
    reading = read_annotations(source, stretches)
    unused = {tier["name"] for tiers in grids.values() for tier in tiers} - chosen
    return reading.noting(used_columns=[(field, name) for name in sorted(chosen)[:5]], unused_columns=unused)


def _files(source: Source) -> list[Path]:
    return files_of(source, [".textgrid"], lambda file: file.suffix.lower() == ".textgrid")


def _interval_tiers(file: Path) -> list[Tier]:
    if not (lines := first_lines(file)):
        return []
    if lines[0].startswith("ooBinaryFile"):
        raise InputError(f"{file} is a binary TextGrid; in Praat, save it as a text file")
    # The parser finds the header's times by their lines, and knows no exponents, which Praat writes under 0.0001 s.
    text = _EXPONENT.sub(lambda number: f"{float(number[0]):.12f}", read_text(file))
    rows = [row for row in text.split("\n") if row.strip()]
    try:
        grid = parseTextgridStr("\n".join([*rows[:2], "", *rows[2:], ""]), includeEmptyIntervals=True)
        tiers = [
            tier | {"name": column_name(tier["name"])} for tier in grid["tiers"] if tier["class"] == "IntervalTier"
        ]
        for tier in tiers:
            tier["entries"] = [(float(start), float(end), label) for start, end, label in tier["entries"]]
        if [len(tier["entries"]) for tier in tiers] != list(map(int, _STATED_SIZE.findall(text))):
            raise ValueError
    except (PraatioException, ValueError, LookupError, TypeError, AttributeError):
        raise InputError(f"{file} is cut off, or is not a TextGrid as Praat writes it; save it again") from None
    if grid["xmin"] < 0:
        raise InputError(f"{file} starts at {grid['xmin']:g} s; in Praat, shift its times to start at 0")
    return tiers


def _chosen_tiers(source: Source, grids: Mapping[Path, list[Tier]], field: str, given: Mapping[str, str]) -> set[str]:
    """The names of the tiers to read: the one that the user named, or that is alone, or that has a usual name."""
    names = {file: {tier["name"] for tier in tiers} for file, tiers in grids.items()}
    filled = {tier["name"] for tiers in grids.values() for tier in tiers if any(text for *_, text in tier["entries"])}
    wanted = given.get(field) or given.get(str(source.kind))
    if wanted in (None, _EVERY_TIER) and _EVERY_TIER in given.values():
        return filled
    if not wanted and all(len(each & filled) < 2 for each in names.values()):
        return filled
    usual = [*source.fields.get(source.kind, ()), *source.fields[field]]
    candidates = {wanted} if wanted else filled.intersection(usual)
    if len(candidates) != 1:
        raise InputError(
            f"The TextGrids in {source.path} have several tiers ({some(filled, 10)}); name one with "
            f"{source.key}.columns.{field}=NAME. If each tier is a speaker's, set {source.key}.columns.speaker=tier"
        )
    if lacking := [file for file in names if names[file] and not names[file] & candidates]:
        raise InputError(f"{lacking[0]} has no tier {min(candidates)}; its tiers are {some(names[lacking[0]], 10)}")
    return candidates


def _stretches(tiers: Sequence[Tier], chosen: set[str], given: Mapping[str, str], field: str) -> Iterator[Stretch]:
    """An interval without text is the gap between two others."""
    for tier in (tier for tier in tiers if tier["name"] in chosen):
        for number, (start, end, text) in enumerate(tier["entries"], 1):
            if text:
                label = tier["name"] if given.get(field) == _EVERY_TIER else text
                speaker = tier["name"] if given.get("speaker") == _EVERY_TIER else ""
                yield Stretch(f"tier {tier['name']}, interval {number}", start, end, label, speaker=speaker)
