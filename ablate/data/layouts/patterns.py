"""Labels and speakers in the names of files: reading them with a pattern, and suggesting patterns."""

import re
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from ablate.augment.signal.decoder import AUDIO_SUFFIXES
from ablate.data.checks import counted
from ablate.data.entries import Entry
from ablate.errors import InputError

_MOST_SUGGESTED, _MOST_NAMES, _MOST_FIELDS = 8, 5000, 8
_LEAST_MATCHED = 0.95  # of the names: a few strays should not hide a pattern
_UUID = r"([0-9a-fA-F]{8}-[0-9a-fA-F-]{27})"
_RUNS = (
    *(r"^([^\W\d_]+)", r"^(\d+)", r"^\D+(\d+)", r"^\d+([^\W\d_]+)"),
    *(r"(\d+)\.\w+$", r"([^\W\d_]+)\.\w+$", r"([^\W\d_]+)\d+\.\w+$"),
)


def find_in_names(entries: Sequence[Entry], pattern: str, key: str, skip_bad: bool, rules: int) -> list[str | None]:
    """What the pattern's group finds in each file's name or, if that finds more, in its path or its bare name."""
    try:
        expression = re.compile(pattern)
    except (re.error, OverflowError) as error:
        raise InputError(f"{key} is not a regular expression: {error}") from None
    if expression.groups != 1:
        raise InputError(f"{key} needs one pair of parentheses, around what it is to find: '_([a-z]+)_'")
    paths = [entry.clip.name for entry in entries]
    names = [path.rpartition("/")[2] for path in paths]
    places = [paths, names] if "/" in pattern else [names, paths]
    places += [[entry.path.name for entry in entries], [entry.path.stem for entry in entries]]
    found = min((_matches(expression, place) for place in places), key=lambda each: each.count(None))
    if rules == 1:
        found = [(match and match[1]) or None for match in map(expression.search, paths)]
    missed = [name for name, entry, match in zip(names, entries, found, strict=True) if not (match or entry.problem)]
    if missed and not (skip_bad and any(found)):
        fix = f"Change it, or leave them out with {key.rpartition('.')[0]}.skip_bad=true" if any(found) else "Change it"
        if all(re.search(pattern, name, re.IGNORECASE) for name in missed):
            fix = "They differ in letter case, so start it with (?i)"
        raise InputError(
            f"{key} finds nothing in {len(missed):,} of {counted(len(entries), 'name')}, such as "
            f"{', '.join(missed[:3])}. {fix}."
        )
    return found


def suggestions(names: Sequence[str], key: str, labels: Sequence[object] = ()) -> list[str]:
    """A line for each pattern that sorts the names into a few recurring values, other than these labels."""
    step = len(names) // _MOST_NAMES + 1
    files = [name.rpartition("/")[2] for name in names]
    seen, lines = {_partition(labels[::step])}, []
    for pattern in _candidates(files[::step]):
        expression, place = re.compile(pattern), names if "/" in pattern else files
        found = _matches(expression, place[::step])
        values = set(found) - {None}
        is_plausible = 1 < len(values) <= len(found) / 2 and found.count(None) <= (1 - _LEAST_MATCHED) * len(found)
        if is_plausible and _partition(found) not in seen:
            seen.add(_partition(found))
            counts = Counter(_matches(expression, place))
            missed = f"; nothing in {counted(counts.pop(None), 'name')}" if None in counts else ""
            commonest = ", ".join(f"{value} ({count:,})" for value, count in counts.most_common(5))
            rest = " and more" if len(counts) > 5 else ""
            lines.append(f"{key}={shlex.quote(pattern)} gives {len(counts):,} values: {commonest}{rest}{missed}")
    return lines[:_MOST_SUGGESTED]


def pattern_hint(names: Sequence[str], key: str) -> str:
    """The end of a message on labels that were not found."""
    lines = suggestions(names, key)
    return "\n  ".join([f" If the names of the files hold the labels, set {key}{', as in:' if lines else '.'}", *lines])


def _matches(expression: re.Pattern[str], names: Sequence[str]) -> list[str | None]:
    """Unless the pattern has a dot to lead there, a suffix holds nothing: (\\d) is not to find the 3 of ma.mp3."""
    may_be_suffix = r"\." in expression.pattern or "[.]" in expression.pattern

    def found(name: str) -> str | None:
        match, dot = expression.search(name), name.rfind(".")
        is_suffix = match and match.start(1) > dot and name[dot:].lower() in AUDIO_SUFFIXES
        return (match[1] or None) if match and (may_be_suffix or not is_suffix) else None

    return list(map(found, names))


def _partition(values: Sequence[object]) -> tuple[int, ...]:
    """The same for two lists that sort their items alike, whatever they call the sorts."""
    numbers: dict[object, int] = {}
    return tuple(numbers.setdefault(value, len(numbers)) for value in values)


def _candidates(files: Sequence[str]) -> Iterator[str]:
    """The simplest first: fields between marks, runs of letters or digits, and places in names of one length."""
    stems = [file.rpartition(".")[0] or file for file in files]
    yield _UUID
    has_ids = 2 * sum(bool(re.search(_UUID, stem)) for stem in stems) > len(stems)
    marks = [mark for mark in "_- ." if 2 * sum(mark in stem for stem in stems) > len(stems)]
    for mark in marks:
        between = r"\." if mark == "." else mark
        counts = [stem.count(mark) for stem in stems]
        for skipped in () if has_ids else range(min(max(counts), _MOST_FIELDS)):
            yield f"^{_repeated(f'(?:[^{mark}]*{between})', skipped)}([^{mark}]+){between}"
        for skipped in range(3 if has_ids or min(counts) < max(counts) else 1):
            yield rf"{between}([^{mark}]+){_repeated(f'(?:{between}[^{mark}]*)', skipped)}\.\w+$"
    yield r"^([^.]+)\.\w+$"
    yield r"([^/]+)/[^/]+$"
    if has_ids:
        return
    if not marks and len(set(map(len, stems))) == 1:
        columns = [{_sort_of(character) for character in column} for column in zip(*stems, strict=True)]
        edges = [next(run)[0] for _, run in groupby(enumerate(columns), key=lambda column: column[1])]
        for start, end in pairwise([*edges, len(columns)]):
            yield f"^{_repeated('.', start)}({_repeated('.', end - start)})"
    yield from _RUNS


def _repeated(pattern: str, times: int) -> str:
    return pattern * times if times < 2 else f"{pattern}{{{times}}}"


def _sort_of(character: str) -> tuple[bool, bool]:
    return character.isdigit(), character.isupper()
