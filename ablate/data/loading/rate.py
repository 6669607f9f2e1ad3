"""The sample rate of a corpus that is given none: the cheapest one that keeps its sound."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import scipy.fft

from ablate.data.audio.cache import cached_json
from ablate.data.audio.files import Header, decode
from ablate.data.entries import Entry
from ablate.data.kinds import Kind
from ablate.errors import InputError

MAX_SAMPLE_RATE = 384_000
_HIGHER_RATES = (16_000, 24_000, 32_000, 48_000, 96_000, 192_000, 256_000, MAX_SAMPLE_RATE)
_LEAST_KEPT = 0.25  # of a clip's power. White noise at 48 kHz keeps a third at 16 kHz, and loses nothing of note.
_WELL_KEPT = 0.98
_USABLE_BAND = 0.45  # of a rate: the resampler's filter takes the rest of the way to a half
_SECONDS, _FRAME = 5, 512  # how much of a clip is heard, and the samples in a spectrum of it
_STANDS_OUT = 100  # times the usual power at its frequency: a call, and not the background
_CLIPS_IN_ALL, _CLIPS_OF_A_CLASS = 15, 3


def usual_rate(rates: Counter[int]) -> int:
    """That of most files, kept within 8 to 16 kHz."""
    return min(max(rates.most_common(1)[0][0], 8000), 16000)


def keeping_rate(entries: Sequence[Entry], headers: Mapping[Path, Header], kind: Kind, usual: int) -> int:
    """The `usual` rate, or a higher one if most clips of some class would lose most of their sound."""
    by_class = defaultdict(list)
    for entry in sorted(entries, key=lambda entry: entry.clip.name):
        for name in set(kind.strata(entry.clip)):
            by_class[name].append(entry)
    count = max(_CLIPS_IN_ALL // max(len(by_class), 1), _CLIPS_OF_A_CLASS)
    samples = [clips[:: max(len(clips) // count, 1)][:count] for _, clips in sorted(by_class.items())]
    if all(headers[entry.path].sample_rate <= usual for sample in samples for entry in sample):
        return usual

    def needed(sample: list[Entry]) -> int:
        rates: list[int] = []
        for entry in sample:
            rates.append(_needed_rate(entry, headers[entry.path].sample_rate, usual))
            if 2 * rates.count(usual) > len(sample):
                return usual
        return max(rates)

    key = [usual, [[(headers[entry.path].stamp, _start(entry), entry.duration) for entry in s] for s in samples]]
    return cached_json("rate", key, lambda: max(map(needed, samples)))


def _start(entry: Entry) -> float:
    return entry.offset + min((event.onset for event in entry.clip.events or ()), default=0)


def _needed_rate(entry: Entry, own_rate: int, usual: int) -> int:
    if own_rate <= usual:
        return usual
    try:
        audio = decode(entry.path, own_rate, _start(entry), min(entry.duration or _SECONDS, _SECONDS), entry.channel)
    except InputError:  # decoding the corpus will report it
        return usual
    frames = np.resize(audio - audio.mean(), (max(len(audio) // _FRAME, 1), _FRAME))
    power = np.square(np.abs(scipy.fft.rfft(frames * np.hanning(_FRAME))))
    hertz = scipy.fft.rfftfreq(_FRAME, 1 / own_rate)
    # Wind and hum often outweigh a brief call, so what stands out from them is judged apart.
    background = np.median(power, axis=0)
    background = background.clip(np.median(background[hertz < usual / 2]))  # a lossy codec leaves holes in the treble
    calls = (power * (power > _STANDS_OUT * background)).sum(axis=0)
    top = 0.0
    for spectrum in (power.sum(axis=0), calls):
        if spectrum[hertz < usual / 2].sum() < _LEAST_KEPT * spectrum.sum():
            top = max(top, hertz[np.searchsorted(spectrum.cumsum(), _WELL_KEPT * spectrum.sum())])
    enough = next((rate for rate in _HIGHER_RATES if top <= _USABLE_BAND * rate), MAX_SAMPLE_RATE)
    return min(enough, own_rate) if top else usual
