"""Whether a label rates the sound itself. Noise would change such a label, so it may not be trained or scored on."""

import re

from ablate.data import Corpus
from ablate.errors import InputError

QUALITY = {
    *("mos", "dmos", "dnsmos", "quality", "pesq", "stoi", "snr", "noisiness", "intelligibility", "clarity"),
    *("rt", "drr", "reverb", "reverberation", "loudness", "lufs", "bandwidth", "cutoff", "bitrate", "distortion"),
}
DEGRADED = {"noisy", "reverberant", "reverb", "echoic", "clipped", "distorted", "degraded", "muffled", "narrowband"}
TRAITS = {
    *("age", "years", "year", "months", "height", "weight", "cm", "kg", "count"),
    *("pitch", "hz", "tempo", "bpm", "rpm", "valence", "arousal", "dominance"),
}


def given_or(given: object, usual: bool) -> bool:
    if not isinstance(given, bool | None):
        raise InputError(f"task.rates_sound must be true or false, not {given!r:.60}")
    return usual if given is None else given


def names_quality(corpus: Corpus) -> bool:
    """Whether the classes' column is named for a quality of sound, or a class for a degraded one."""
    classes = {name.casefold() for name in corpus.classes}
    return bool(_column_words(corpus) & QUALITY or classes & DEGRADED)


def names_source(corpus: Corpus, unit: str | None) -> bool:
    """Whether the number is known to describe the speaker or source. Any other may be a rating of the sound."""
    words = _column_words(corpus) | _words(unit or "")
    return corpus.synthetic or bool(words & TRAITS and not words & QUALITY)


def _column_words(corpus: Corpus) -> set[str]:
    return _words(" ".join(name for field, name in corpus.findings.used_columns if field in ("label", "number")))


def _words(text: str) -> set[str]:
    return set(re.findall("[a-z]+", text.casefold()))
