"""AudioSet's lists of segments, with the audio in files that are named for their videos."""

import json
import re
from pathlib import Path

from ablate.data.entries import Reading
from ablate.data.layouts.paths import search
from ablate.data.layouts.rows import labelled, unlabelled
from ablate.data.layouts.source import Source
from ablate.tables import column_name, first_lines, read_table

_CLASS_NAMES = "class_labels_indices.csv"
_VIDEO_COLUMNS = ["#_ytid", "ytid"]


def fits(source: Source) -> bool:
    """Not if a table that was made from one of the lists names the files itself."""
    if not source.path.is_file() or source.given_columns.get("path"):
        return False
    rows = ({column_name(cell.strip('#" ')) for cell in re.split("[,;|\t]", line)} for line in first_lines(source.path))
    return any({"ytid", "positive_labels"} <= row and row.isdisjoint(source.fields["path"]) for row in rows)


def read(source: Source) -> Reading:
    path = source.path
    table = source.read_table(path, *_VIDEO_COLUMNS)
    guesses = []
    if listing := next(
        (folder / _CLASS_NAMES for folder in path.parents[:2] if (folder / _CLASS_NAMES).is_file()), None
    ):
        classes = read_table(listing, ["mid", "display_name"]).columns
        names = dict(zip(classes.get("mid", []), classes.get("display_name", []), strict=False))
        tags = [[names.get(mid, mid) for mid in mids] for mids in source.columns(table).lists("label")]
        table = table.with_columns(positive_labels=list(map(json.dumps, tags)))
    else:
        guesses.append(f"Tags are known by their ids. For their names, put {_CLASS_NAMES} beside {path.name}.")

    columns = source.columns(table, path=_VIDEO_COLUMNS)
    columns.require("path")
    videos = [video or "" for video in columns.texts("path")]
    wanted = set(videos)
    files, found = search(source, path, lambda file: [video for video in _videos(file) if video in wanted])
    paths = [
        files.get(video, (source.audio_root or path.parent) / f"{video}.wav") if video else None for video in videos
    ]
    return labelled(source, columns, unlabelled(source, columns, paths)).noting(*guesses, *found)


def _videos(file: Path) -> set[str]:
    """Downloaders put a Y before the id, or the segment's times after it: `Y--PJHxphWEs_30.000_40.000.wav`."""
    once = re.sub(r"_[\d.]+$", "", file.stem)
    stems = {file.stem, once, re.sub(r"_[\d.]+$", "", once)}
    return stems | {stem.removeprefix("Y") for stem in stems}
