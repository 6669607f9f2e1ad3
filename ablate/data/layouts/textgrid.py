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
    field = source.label_field
    wanted, speakers = given.get(field) or given.get("label"), given.get("speaker", "none")
    if speakers not in (_EVERY_TIER, "none"):
        _check_all_have(grids, speakers)
    chosen = _chosen_tiers(source, grids, wanted, speakers)
    are_labels = wanted == _EVERY_TIER
    stretches = {file: list(_stretches(tiers, chosen, speakers, are_labels)) for file, tiers in grids.items()}
    reading = read_annotations(source, stretches)
    unused = {tier["name"] for tiers in grids.values() for tier in tiers} - chosen - {speakers}
    return reading.noting(used_columns=[(field, name) for name in sorted(chosen)[:5]], unused_columns=unused)


def _files(source: Source) -> list[Path]:
    return files_of(source, [".textgrid"], lambda file: file.suffix.lower() == ".textgrid")


def _interval_tiers(file: Path) -> list[Tier]:
    if not (lines := first_lines(file)):
        return []
    if re.match('ooBinaryFile|"Praat chronological', lines[0]):
        raise InputError(f"{file} is a binary or chronological TextGrid; in Praat, use Save as text file")
    # The parser finds the header's times by their lines, and knows no exponents, which Praat writes under 0.0001 s.
    text = _EXPONENT.sub(lambda number: f"{float(number[0]):.12f}", read_text(file))
    rows = [row for row in text.split("\n") if row.strip()]
    try:
        grid = parseTextgridStr("\n".join([*rows[:2], "", *rows[2:], ""]), includeEmptyIntervals=True)
        tiers = [tier for tier in grid["tiers"] if tier["class"] == "IntervalTier"]
        for tier in tiers:
            tier["title"], tier["name"] = tier["name"], column_name(tier["name"])
            tier["entries"] = [(float(start), float(end), label) for start, end, label in tier["entries"]]
        if [len(tier["entries"]) for tier in tiers] != list(map(int, _STATED_SIZE.findall(text))):
            raise ValueError
    except (PraatioException, ValueError, LookupError, TypeError, AttributeError):
        raise InputError(f"{file} is cut off, or is not a TextGrid as Praat writes it; save it again") from None
    if grid["xmin"] < 0:
        raise InputError(f"{file} starts at {grid['xmin']:g} s; in Praat, shift its times to start at 0")
    if not tiers:
        raise InputError(f"{file} has only point tiers, and a point has no length; mark intervals in an interval tier")
    return tiers


def _chosen_tiers(source: Source, grids: Mapping[Path, list[Tier]], wanted: str | None, speakers: str) -> set[str]:
    """The names of the tiers to read: the one that the user named, or that is alone, or that has a usual name."""
    filled = {tier["name"] for tiers in grids.values() for tier in tiers if any(text for *_, text in tier["entries"])}
    filled.discard(speakers)
    if (wanted or speakers) == _EVERY_TIER:
        return filled
    if not wanted and all(len(filled & {tier["name"] for tier in tiers}) < 2 for tiers in grids.values()):
        return filled
    usual = [*source.fields[source.label_field], *([] if source.kind.field == "text" else source.fields["label"])]
    candidates = {wanted} if wanted else filled.intersection(usual)
    if len(candidates) != 1:
        raise InputError(
            f"The TextGrids in {source.path} have several tiers ({some(filled, 10)}); name one with "
            f"{source.key}.columns.label=NAME. If each tier is a speaker's, set {source.key}.columns.speaker=tier"
        )
    _check_all_have(grids, min(candidates))
    return candidates


def _check_all_have(grids: Mapping[Path, list[Tier]], name: str) -> None:
    for file, tiers in grids.items():
        if tiers and name not in (names := {tier["name"] for tier in tiers}):
            raise InputError(f"{file} has no interval tier {name}; it has {some(names, 10)}")


def _stretches(tiers: Sequence[Tier], chosen: set[str], speakers: str, names_are_labels: bool) -> Iterator[Stretch]:
    """An interval without text is the gap between two others. Its speaker is the one who speaks at its middle."""
    turns = [turn for tier in tiers if tier["name"] == speakers for turn in tier["entries"]]
    for tier in (tier for tier in tiers if tier["name"] in chosen):
        for number, (start, end, text) in enumerate(tier["entries"], 1):
            if text:
                label = tier["title"] if names_are_labels else text
                speaker = next((name for first, last, name in turns if first <= (start + end) / 2 < last), "")
                speaker = tier["title"] if speakers == _EVERY_TIER else speaker
                yield Stretch(f"tier {tier['name']}, interval {number}", start, end, label, speaker=speaker)
