"""Read a source in the layout that it has, and ask where more than one fits."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from ablate.data.entries import Entry, Reading, ReadingNotes
from ablate.data.layouts.known import ANNOTATIONS, LAYOUTS, fitting_layouts, is_marked_at_the_top
from ablate.data.layouts.parts import below, inner_corpus, parts_of, read_parts
from ablate.data.layouts.source import Source
from ablate.data.layouts.subfolders import table_hint
from ablate.errors import InputError


def read_layout(source: Source) -> Reading:
    """The source in the layout that the user named, or else in the one that fits."""
    if source.layout not in (None, *LAYOUTS):
        raise InputError(f"{source.key}.layout must be one of {', '.join(LAYOUTS)}, not {source.layout!r}")
    if source.layout or source.path.is_file() or not source.subfolder_for_each:
        return _read(source, source.layout)
    return _read_or_take_subfolders(source)


def _read(source: Source, layout: str | None) -> Reading:
    if source.path.is_dir() and not is_marked_at_the_top(source, layout) and (parts := parts_of(source)):
        return read_parts(source, parts, lambda part: _read(part, layout))
    name = layout or _recognise(source)
    if name == "subfolders" and (inner := inner_corpus(source, layout)):
        others = [(file, f"beside {inner.path.name}") for file in source.audio if not file.is_relative_to(inner.path)]
        guess = f"Only {inner.path.name} was read, as it is a corpus by itself ({source.key}.path)."
        reading = below(inner, _read(inner, layout))
        return reading.noting(guess, passed_over=others) if others else reading
    is_listing = source.path.is_file() and name not in ("subfolders", "kaldi", "speech_commands", "librispeech")
    if layout and not is_listing and not LAYOUTS[name].fits(source):
        raise InputError(f"{source.path} is not laid out as {name}, or not for this task; drop {source.key}.layout")
    reading = LAYOUTS[name].read(source)
    return replace(reading, findings=ReadingNotes(layouts=(name,)) + reading.findings)


def _recognise(source: Source) -> str:
    fitting = fitting_layouts(source)
    if len(fitting) > 1:
        raise _both_fit(source, fitting)
    return fitting[0] if fitting else "table" if source.path.is_file() else "subfolders"


def _both_fit(source: Source, names: list[str]) -> InputError:
    choices = " or ".join(f"{source.key}.layout={name}" for name in names)
    return InputError(f"{source.path} can be read in more than one way; choose with {choices}")


def _read_or_take_subfolders(source: Source) -> Reading:
    """Subfolders may name the classes even where a listing or annotations lie among them."""
    fitting = fitting_layouts(source)
    if not fitting:
        try:
            return _read(source, None)
        except InputError as error:  # of a split's folder, which knows nothing of a table above it
            if (hint := table_hint(replace(source, depth=0))) and "at the table" not in str(error):
                raise type(error)(f"{str(error).rstrip('.')}.{hint}") from None
            raise
    if set(fitting) & {"kaldi", "speech_commands", "librispeech"}:
        return _read(source, None)
    try:
        plain = _read(source, "subfolders")
    except InputError:
        return _read(source, None)
    field, key, owner = source.kind.field, source.key, source.subfolder_for_each
    owners = {getattr(entry.clip, field) for entry in plain.entries} - {None}

    if len(owners) > 1 and set(fitting) <= ANNOTATIONS:
        stretches = []
        with suppress(InputError):
            stretches = _read(source, None).entries if owner == "class" else []
        if 2 * len({entry.path for entry in stretches if entry.clip.label not in owners}) > len(plain.entries):
            raise _both_fit(source, ["subfolders", *fitting])
        return plain.noting(
            f"Each subfolder was taken for a {owner}. To use the annotations, set {key}.layout={fitting[0]}."
        )
    reading = _read(source, None)
    if _adds_nothing(reading.entries, plain.entries, field):
        return plain
    if len(owners) < 2:
        return reading
    return reading.noting(
        f"The subfolders were not taken for labels. If each is a {owner}, set {key}.layout=subfolders."
    )


def _adds_nothing(listed: list[Entry], plain: list[Entry], field: str) -> bool:
    """Whether a listing has the same clips as the subfolders, in the same classes under whatever names."""

    def rest(entries: list[Entry]) -> set[Entry]:
        blank: dict[str, Any] = {"name": "", "text": None, field: None}
        return {replace(entry, clip=replace(entry.clip, **blank), where="") for entry in entries}

    if len(listed) != len(plain) or rest(listed) != rest(plain):
        return False
    owners = {entry.path: getattr(entry.clip, field) for entry in plain}
    pairs = {(getattr(entry.clip, field), owners[entry.path]) for entry in listed}
    are_shards = all(str(owner).isdigit() and not str(label).isdigit() for label, owner in pairs)
    return len(pairs) == len(dict(pairs)) == len(set(owners.values())) and not are_shards
