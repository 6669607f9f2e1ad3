"""Which frames of a stretch hold speech or events, and which are pauses."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import ndimage

from ablate.data.site.frames import BIN_HZ, HOP_SECONDS, band_centres, in_bands

SILENT_POWER = 1e-12  # far under the last bit of 16-bit audio
QUIET_SHARE = 0.25  # of the frames: they give the floor
STANDS_OUT = 2.0  # times the floor, in the mean band
IS_EVENT = 5.0
RIPPLED, DEEPLY_RIPPLED = 0.35, 0.4
FAIRLY_PURE, PURE = 0.4, 0.5  # noise has a purity of 0.3, and seldom 0.45
SHOWS_HARMONICS = 6  # times the floor
BURSTY = 0.25  # as a share
FEWEST_BURST_SECONDS = 0.3
FAINTEST_VOICED, FAINTEST_UNVOICED = 0.01, 0.1  # as a share of the power of loud vowels
VOWELS_HZ = (150, 1600)
SHORTEST_VOWEL_SECONDS, SHORTEST_SYLLABLE_SECONDS = 0.06, 0.08
HOLDS = 0.4  # of the loudest power nearby, which a syllable keeps and the ringing after a knock does not
PITCHES_HZ = np.geomspace(70, 400, 120)
VOICE_REACH_SECONDS = 0.3  # how far a word's unvoiced sounds may lie from its voiced ones
VOICE_MARGIN_SECONDS = 0.08
MARGIN_SECONDS = 0.06  # for the soft start and end of a sound
SHORTEST_PAUSE_SECONDS = 0.1
SCARCE = 0.2  # pauses, as a share of the frames


@dataclass(frozen=True)
class Activity:
    """Each field has a flag for each frame."""

    silent: np.ndarray  # digital silence, or next to it
    events: np.ndarray  # all that stands out from the background
    speech: np.ndarray  # where the signal is speech: without the knocks, chirps and faint swells around it
    voiced: np.ndarray  # for as long as a syllable
    far_from_speech: np.ndarray
    bursts: np.ndarray  # those of `speech` that are more likely background. They are not sure enough to be pauses.

    def signal(self, is_speech: bool) -> np.ndarray:
        return self.speech if is_speech else self.events

    def pauses(self, is_speech: bool) -> np.ndarray:
        free = ~(widened(self.signal(is_speech), MARGIN_SECONDS) | self.silent)
        # Close to a word only quiet frames are free, which would make an uneven background seem fainter.
        if is_speech and (free & self.far_from_speech).sum() >= max(_frames(1), free.sum() / 4):
            free &= self.far_from_speech
        if free.mean() < SCARCE:  # one missed word would outweigh so few
            free &= ~widened(self.events, HOP_SECONDS)
        return ndimage.binary_opening(free, np.ones(_frames(SHORTEST_PAUSE_SECONDS)))


def activity_of(power: np.ndarray, rate: int) -> Activity:
    is_zero = power.sum(axis=1) < SILENT_POWER
    silent = widened(is_zero, 2 * HOP_SECONDS)  # those frames are partly zeros
    if silent.all():
        return Activity(silent, ~is_zero, ~is_zero, voiced=~silent, far_from_speech=~silent, bursts=~silent)
    bands = ndimage.uniform_filter(in_bands(power, rate).astype(float), 3)
    bands = np.maximum(bands, 1e-8 * bands.mean())
    loudness = np.log(bands).mean(axis=1)
    quiet = ~silent & (loudness <= np.quantile(loudness[~silent], QUIET_SHARE))
    # Each band counts against its own floor, so that neither rumble nor hum hides what happens elsewhere.
    floor = bands[quiet].mean(axis=0)
    rise = ndimage.uniform_filter1d((bands / floor).mean(axis=1), 3)
    events = ndimage.binary_propagation(rise > IS_EVENT, mask=rise > STANDS_OUT)

    of_vowels = (band_centres(rate) >= VOWELS_HZ[0]) & (band_centres(rate) <= VOWELS_HZ[1])
    vowels, syllables, bursts = _vowels((bands / floor)[:, of_vowels].mean(axis=1) - 1, *_harmonics(power, quiet))
    reach = widened(vowels, VOICE_REACH_SECONDS)
    joined = ndimage.binary_propagation(vowels, mask=reach & widened(rise > STANDS_OUT, 2 * HOP_SECONDS))
    speech = joined | widened(vowels, VOICE_MARGIN_SECONDS)
    return Activity(silent, events, speech, syllables, ~reach, speech & bursts)


def _vowels(excess: np.ndarray, depth: np.ndarray, purity: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns the frames that may be vowels, that surely are, and that are bursts. `excess` is in floors."""
    # Unlike a knock, a vowel lasts. The loudest of them say how loud a voice is here.
    lasting = ndimage.grey_opening(excess, _frames(SHORTEST_VOWEL_SECONDS))
    loud = np.quantile(lasting, 0.98)
    audible = excess > max(STANDS_OUT - 1, FAINTEST_VOICED * loud)
    rippled = audible & (depth > RIPPLED)
    voiced = audible & (purity > np.where(depth > DEEPLY_RIPPLED, FAIRLY_PURE, PURE))
    unproven = lasting > max(STANDS_OUT - 1, FAINTEST_UNVOICED * loud)  # noise hides the harmonics of a faint vowel
    # A voice that stands out well shows them. If much that does so has none, the background comes in bursts.
    strong, voiceless = lasting > max(SHOWS_HARMONICS, FAINTEST_UNVOICED * loud), ~widened(voiced, 0.1)
    is_bursty = (strong & voiceless).sum() > max(BURSTY * strong.sum(), _frames(FEWEST_BURST_SECONDS))
    holds = lasting > HOLDS * ndimage.maximum_filter1d(excess, 2 * _frames(SHORTEST_VOWEL_SECONDS) + 1)
    syllables = ndimage.binary_opening(voiced & holds, np.ones(_frames(SHORTEST_SYLLABLE_SECONDS)))
    return rippled | voiced | unproven, syllables, is_bursty & voiceless


def _harmonics(power: np.ndarray, quiet: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns how deeply harmonics ripple each frame, and that against all its ripple. A hum is part of the floor."""
    low = power[:, : VOWELS_HZ[1] // BIN_HZ]
    relief = np.log1p(low / (2 * low[quiet].mean(axis=0) + 1e-3 * low.mean(axis=1, keepdims=True) + 1e-30))
    ripple = relief - ndimage.uniform_filter1d(relief, 13, axis=1)
    # A voice holds its pitch for some frames, give or take a glide, and a chance ripple does not.
    by_pitch = ndimage.uniform_filter1d(ndimage.maximum_filter1d(ripple @ _combs(low.shape[1]), 3, axis=1), 5, axis=0)
    depth = by_pitch.max(axis=1)
    return depth, depth / (ndimage.uniform_filter1d(ripple.std(axis=1), 5) + 1e-3)


def widened(flags: np.ndarray, seconds: float) -> np.ndarray:
    return ndimage.maximum_filter1d(flags, 2 * _frames(seconds) + 1)


@cache
def _combs(bins: int) -> np.ndarray:
    hertz = BIN_HZ * np.arange(bins)[:, None]
    return (np.cos(2 * np.pi * hertz / PITCHES_HZ) * (hertz > PITCHES_HZ / 2) * 2 / bins).astype(np.float32)


def _frames(seconds: float) -> int:
    return round(seconds / HOP_SECONDS)
