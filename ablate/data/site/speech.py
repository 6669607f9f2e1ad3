"""Whether audio holds speech."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from ablate.data.audio.cache import cached_json
from ablate.data.audio.files import read_headers
from ablate.data.site import VERSION
from ablate.data.site.activity import activity_of, widened
from ablate.data.site.frames import spectra
from ablate.data.site.stretches import evenly, read, stretches_of

RATE = 8000  # enough for a voice
SYLLABLE_SECONDS = 0.2
MOSTLY = 0.3  # of the power that stands out. In loud noise only some syllables of a voice are made out.
MUCH = 0.25  # of the time
MOST_FILES, STRETCHES_A_FILE = 300, 3


def is_mostly_speech(stretches: Iterable[np.ndarray], rate: int) -> bool:
    """Whether a voice accounts for what stands out, in most of the stretches in which anything does."""
    shares = []
    for audio in stretches:
        power = spectra(audio, rate)
        activity = activity_of(power, rate)
        loud = power.sum(axis=1) * (activity.events | activity.voiced)
        if loud.any():
            shares.append(loud[widened(activity.voiced, SYLLABLE_SECONDS)].sum() / loud.sum())
    return bool(shares and np.quantile(shares, 1 / 3) > MOSTLY)


def with_much_speech(files: Sequence[Path]) -> list[Path]:
    """Returns those in which a voice is heard for much of the time. Of very many files, it listens to a sample."""
    headers = read_headers(evenly(files, MOST_FILES))

    def has_much(path: Path) -> bool:
        stretches = evenly(stretches_of(path, headers[path]), STRETCHES_A_FILE)
        voiced = [activity_of(spectra(audio, RATE), RATE).voiced for _, audio, _ in read(stretches, RATE, {})]
        return bool(voiced and widened(np.concatenate(voiced), SYLLABLE_SECONDS).mean() > MUCH)

    key = [VERSION, [header.stamp for header in headers.values()]]
    flags = cached_json("speech", key, lambda: list(map(has_much, headers)))
    return [path for path, flag in zip(headers, flags, strict=True) if flag]
