"""Decode a list of entries into the cache, once."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from ablate.augment.signal.decoder import Decoder
from ablate.data.audio.bank import Bank, cached_bank
from ablate.data.audio.files import Header, decode, progress
from ablate.data.checks import counted, some
from ablate.data.entries import Entry
from ablate.data.loading.problems import abridged, unusable
from ablate.errors import InputError


def decode_all(
    entries: Sequence[Entry],
    headers: Mapping[Path, Header],
    sample_rate: int,
    problems: list[str],
    skip_bad: bool,
    key: str = "data",
    *,
    keep_channels: bool = False,
) -> tuple[Bank, list[str]]:
    """The entries' audio, empty where it is damaged, and all that was skipped.

    Each file is opened once and read forwards, whatever the order of the rows. Rows of one stretch share its samples.
    """
    wanted = [(entry.path, (entry.offset, entry.duration, entry.channel)) for entry in entries]
    by_file = defaultdict(list)
    for path, stretch in dict.fromkeys(wanted):
        by_file[path].append(stretch)
    for stretches in by_file.values():
        stretches.sort(key=lambda stretch: stretch[0])
    in_order = [(path, stretch) for path, stretches in by_file.items() for stretch in stretches]

    def produce() -> Iterator[tuple[np.ndarray, dict[str, Any] | None]]:
        with ExitStack() as opened:
            decoder = None
            for path, stretch in progress(in_order, "Decoding"):
                try:
                    if decoder is None or decoder.path != path:
                        opened.close()
                        decoder = opened.enter_context(Decoder(path))
                    audio = decode(decoder, sample_rate, *stretch, keep_channels)
                except InputError as error:
                    yield np.zeros(0), {"problem": str(error)}
                else:
                    yield audio, {"file": str(path), "flaws": sorted(decoder.flaws)} if decoder.flaws else None

    places = {each: place for place, each in enumerate(in_order)}
    sources = [(headers[path].stamp, stretches) for path, stretches in by_file.items()]
    bank = cached_bank("audio", [sample_rate, sources, keep_channels], produce, [places[each] for each in wanted])
    _check_channels(entries, bank, key)
    notes = zip(entries, bank.notes, strict=True)
    problems = problems + [f"{entry}: {note['problem']}" for entry, note in notes if note and "problem" in note]
    if problems and not skip_bad:
        raise unusable(problems, key, can_skip=True)
    return bank, problems


def _check_channels(entries: Sequence[Entry], bank: Bank, key: str) -> None:
    """A mono clip could be copied to each channel, but a model would then tell it from the others by that alone."""
    rows = np.flatnonzero(bank.lengths).tolist()
    counts = Counter(bank.channels[rows].tolist())
    if len(counts) > 1:
        usual = counts.most_common(1)[0][0]
        odd = [str(entries[row]) for row in rows if bank.channels[row] != usual]
        raise InputError(
            f"data.channels=keep needs the same channels in every clip of {key}, but {len(odd):,} of {len(rows):,} do "
            f"not have {usual} ({some(odd, 3)}): convert or remove them, or use data.channels=mix"
        )


def audio_warnings(bank: Bank) -> list[str]:
    """Name the files that `decode_all` found faulty but could use."""
    flaws: dict[str, set[str]] = defaultdict(set)
    for note in bank.notes:
        if note and "flaws" in note:
            flaws[note["file"]].update(note["flaws"])
    lines = [f"{file}: {' and '.join(sorted(found))}" for file, found in flaws.items()]
    listed = "; ".join(abridged(lines, 5, "faulty-audio.txt"))
    return [f"Faulty audio was used from {counted(len(lines), 'file')}. {listed}."] if lines else []
