"""A site's pauses, joined into one file of noise for training and another for its condition."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import soundfile

from ablate.data.audio.cache import digest
from ablate.data.checks import counted
from ablate.data.site.stretches import Stretch, evenly, read
from ablate.errors import InputError
from ablate.files import atomic

HELD_OUT_SHARE = 1 / 3  # of the pauses
MOST_SECONDS = 240  # in a file
FEWEST_SECONDS = 0.5
FADE_SECONDS = 0.02
RMS = 0.02  # leaves room for a knock


@dataclass(frozen=True)
class Pauses:
    """Those of one stretch."""

    stretch: Stretch
    spans: Sequence[Sequence[int]]  # the samples at which each starts and ends
    seconds: float
    power: float


def divide(pauses: Sequence[Pauses], rate: int) -> tuple[list[Pauses], list[Pauses], str]:
    """Returns those for training, those for the condition, and the division in words."""
    recordings = defaultdict(list)  # one name in two folders or formats may be one take
    for each in pauses:
        recordings[each.stretch.path.stem].append(each)
    training, held_out, wanted = list[Pauses](), list[Pauses](), HELD_OUT_SHARE * _seconds(pauses)
    for name in sorted(recordings, key=digest):
        is_closer = _seconds(held_out) + _seconds(recordings[name]) / 2 <= wanted
        (held_out if is_closer else training).extend(recordings[name])
    if not held_out and len(recordings) > 1:
        held_out = min(recordings.values(), key=_seconds)
        training = [each for each in pauses if each not in held_out]
    if _seconds(held_out) >= max(wanted / 4, FEWEST_SECONDS):
        trained, tested = (len({each.stretch.path for each in side}) for side in (training, held_out))
        where = f"those of {counted(trained, 'recording')} train, and those of {tested:,} more make the condition"
        return training, held_out, f"Noise comes from the pauses: {where}."
    training, held_out = _by_time(pauses, rate)
    if min(_seconds(training), _seconds(held_out)) < FEWEST_SECONDS:
        raise InputError("site: it has too few pauses to give noise to both training and a condition: record more")
    return (
        training,
        held_out,
        "Noise comes from the pauses. There are too few recordings to hold one out, so their first two thirds train, "
        "and the rest makes the condition. Recordings from other days would be a harder test.",
    )


def write_noise(pauses: Sequence[Pauses], rate: int, path: Path) -> None:
    """Every stretch is brought to one level, so that no joint is a step."""
    fade = np.sin(np.linspace(0, np.pi / 2, round(FADE_SECONDS * rate)))
    tail = None
    with atomic(path) as partial, soundfile.SoundFile(partial, "w", rate, 1, "PCM_16") as file:
        for piece in _pieces(evenly(pauses, len(pauses) * MOST_SECONDS / _seconds(pauses)), rate):
            if tail is not None:
                piece[: len(fade)] = piece[: len(fade)] * fade + tail * fade[::-1]
            file.write(piece[: -len(fade)].clip(-1, 1))
            tail = piece[-len(fade) :]


def _pieces(pauses: Sequence[Pauses], rate: int) -> Iterator[np.ndarray]:
    by_stretch, unread = {each.stretch: each for each in pauses}, dict[str, str]()
    for stretch, audio, _ in read(by_stretch, rate, unread):
        for start, end in by_stretch[stretch].spans:
            if len(piece := audio[start:end]) > 2 * FADE_SECONDS * rate:
                yield piece * (RMS / np.sqrt(by_stretch[stretch].power))
    for path, cause in unread.items():
        raise InputError(f"site: {path} can no longer be read ({cause})")


def _by_time(pauses: Sequence[Pauses], rate: int) -> tuple[list[Pauses], list[Pauses]]:
    """Each recording is cut at the same share of its pauses, between two of them."""
    totals, before = defaultdict[Path, float](float), defaultdict[Path, float](float)
    for each in pauses:
        totals[each.stretch.path] += each.seconds
    sides: tuple[list[Pauses], list[Pauses]] = [], []
    for each in pauses:
        path, spans = each.stretch.path, np.array(each.spans)
        lengths = np.diff(spans).ravel() / rate
        is_late = before[path] + lengths.cumsum() - lengths / 2 > (1 - HELD_OUT_SHARE) * totals[path]
        before[path] += each.seconds
        for side, rows in zip(sides, (~is_late, is_late), strict=True):
            side += [replace(each, spans=spans[rows].tolist(), seconds=lengths[rows].sum())] if rows.any() else []
    return sides


def _seconds(pauses: Sequence[Pauses]) -> float:
    return sum(each.seconds for each in pauses)
