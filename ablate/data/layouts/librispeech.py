"""LibriSpeech: `SPEAKER/CHAPTER/SPEAKER-CHAPTER-N.flac`, with a `.trans.txt` in each chapter."""

from ablate.data.clip import Clip
from ablate.data.entries import Entry, Reading
from ablate.data.layouts.source import Source
from ablate.data.layouts.splits import split_by_paths
from ablate.errors import InputError
from ablate.tables import read_text


def fits(source: Source) -> bool:
    return source.kind.field in ("text", "speaker") and any(file.name.endswith(".trans.txt") for file in source.files)


def read(source: Source) -> Reading:
    listings = [file for file in source.files if file.name.endswith(".trans.txt")]
    speakers = {file: file.name.partition("-")[0] for file in source.audio}
    if source.kind.field == "speaker":
        entries = [Entry(Clip(source.name(file), speaker=speaker), file) for file, speaker in speakers.items()]
        return split_by_paths(Reading(entries), source.path).noting(passed_over=source.unused({*speakers, *listings}))

    files, entries = {file.with_suffix(""): file for file in source.audio}, []
    for listing in listings:
        for line, content in enumerate(read_text(listing).split("\n"), 1):
            if words := content.split():
                file = files.get(listing.parent / words[0], listing.parent / f"{words[0]}.flac")
                clip = Clip(source.name(file), text=" ".join(words[1:]), speaker=words[0].partition("-")[0])
                entries.append(Entry(clip, file, f"{listing.name} line {line}"))
    if not entries:
        raise InputError(f"The .trans.txt files in {source.path} list no utterances")
    used = {*listings, *(entry.path for entry in entries)}
    return split_by_paths(Reading(entries), source.path).noting(passed_over=source.unused(used, "in no .trans.txt"))
