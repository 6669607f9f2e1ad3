"""A table with a row for each clip, segment, tag or event: NeMo, Common Voice, ESC-50, DESED, FSD50K, or any other."""

from ablate.data.entries import SPLIT_NAMES, Reading
from ablate.data.layouts.paths import locate
from ablate.data.layouts.rows import labelled, unlabelled
from ablate.data.layouts.source import Source


def fits(source: Source) -> bool:
    return source.path.is_file()


def read(source: Source) -> Reading:
    columns = source.columns(source.read_table(source.path))
    paths, guesses = locate(source, columns)
    reading = labelled(source, columns, unlabelled(source, columns, paths))
    if not any(entry.split or entry.fold for entry in reading.entries):
        folders = {name.casefold() for entry in reading.entries for name in entry.clip.name.split("/")[:-1]}
        if len({SPLIT_NAMES[name] for name in folders & set(SPLIT_NAMES)}) > 1:
            guesses.append(
                f"{source.path.name} has no split column, so the splits that its paths name were not kept. "
                f"To keep them, set {source.key}.layout=audiofolder."
            )
    return reading.noting(*guesses)
