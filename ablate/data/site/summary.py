"""From what was heard in each stretch to the profile of them all."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from ablate.data.site.band import DEEPEST_DB, LOWEST_HZ, Spectra, band_of
from ablate.data.site.frames import BIN_HZ, HOP_SECONDS, band_centres, band_widths, decibels
from ablate.data.site.hearing import FRAMES_ALIKE, Hearing
from ablate.profiles import Edge, Profile, Spread

FEWEST_PAUSE_SECONDS = 2
PAUSING_SHARE = 1 / 3  # of the stretches must have a pause, or the few that do would speak for all
FEWEST_SIGNAL_SECONDS = 3  # for a band to be sure: a word or two have a spectrum of their own
TOPS_DIFFER = 1.4  # as a ratio
FAINTEST_SHARE, ERRORS = 0.1, 3  # a band is heard above this share of the background, and so many standard errors


def summarise(hearings: Sequence[Hearing], rate: int, is_speech: bool, recordings: int, seconds: float) -> Profile:
    """At least one of the hearings must have a level."""
    audible = [each for each in hearings if each.level]
    sounding = [each for each in audible if each.signal_seconds] or audible
    pauses = _kind_of_pauses(sounding)
    used = [each for each in sounding if each.pause_seconds] if pauses == "noisy" else sounding
    spectra, level = _pooled(used, rate, is_speech), _spread([each.level for each in used])
    (bottom, top), tops = _band(used, rate, is_speech), _tops(used, rate, is_speech)
    clipped = [each.clipped for each in sounding if each.clipped]
    # The median, as a word that was missed in one quiet clip would outweigh the background of all the others.
    background = np.median([each.background / each.level for each in used], axis=0)
    shown = band_centres(rate) >= LOWEST_HZ

    def densities(power: np.ndarray, known: np.ndarray) -> tuple[float | None, ...]:
        values = decibels(power / band_widths(rate) / BIN_HZ) + level.median
        return tuple(
            round(float(at), 1) if is_known else None for at, is_known in zip(values[shown], known[shown], strict=True)
        )

    return Profile(
        recordings=recordings,
        seconds=round(seconds, 1),
        measured_seconds=round(sum(each.seconds for each in hearings), 1),
        sample_rate=rate,
        is_speech=is_speech,
        bottom=bottom,
        top=tops[1] if tops else top,
        tops=tops,
        level=level,
        snr=_spread([each.level / each.noise for each in used]) if pauses == "noisy" else None,
        pauses=pauses,
        pause_seconds=round(sum(each.pause_seconds for each in used), 1) if pauses == "noisy" else 0,
        clipped_stretches=round(len(clipped) / len(sounding), 3),
        clipped_samples=float(f"{np.median(clipped or [0]):.2g}"),
        hertz=tuple(band_centres(rate)[shown].round(1).tolist()),
        signal_db=densities(spectra.signal, spectra.heard),
        background_db=densities(background, (background > 0) & (pauses == "noisy")),
    )


def _kind_of_pauses(hearings: Sequence[Hearing]) -> Literal["noisy", "silent", "none"]:
    lengths = np.array([each.pause_seconds for each in hearings])
    signal, silence = np.sum([(each.signal_seconds, each.silent_seconds) for each in hearings], axis=0)
    is_gated = silence >= max(FEWEST_PAUSE_SECONDS, signal / 10)
    # Between digital silences, a few pauses are only the faint ends of sounds.
    if lengths.sum() >= max(FEWEST_PAUSE_SECONDS, is_gated * signal / 8) and (lengths > 0).mean() >= PAUSING_SHARE:
        return "noisy"
    return "silent" if is_gated else "none"


def _pooled(hearings: Sequence[Hearing], rate: int, is_speech: bool) -> Spectra:
    """Each stretch counts by the length of its signal, and as if that had a level of 1."""
    seconds = np.array([each.signal_seconds or each.seconds for each in hearings])
    weights = seconds / seconds.sum() / [each.level for each in hearings]
    swings = np.array([each.swing for each in hearings])
    background = weights @ [each.background for each in hearings]
    look = FRAMES_ALIKE * HOP_SECONDS
    shares = look / seconds + [look / max(each.pause_seconds, look) for each in hearings]
    error = np.sqrt((weights**2 * shares) @ swings**2)
    # Some of an uneven background always passes for signal, however long the recordings are.
    faintest = np.max([FAINTEST_SHARE * background, weights @ swings, ERRORS * error], axis=0)
    return Spectra(weights @ [each.signal for each in hearings], background, faintest, rate, is_speech)


def _band(hearings: Sequence[Hearing], rate: int, is_speech: bool) -> tuple[Edge, Edge]:
    bottom, top = band_of(_pooled(hearings, rate, is_speech))
    if sum(each.signal_seconds or each.seconds for each in hearings) >= FEWEST_SIGNAL_SECONDS:
        return bottom, top
    return Edge(bottom.hz, bottom.order, False, bottom.reach_hz), Edge(top.hz, top.order, False, top.reach_hz)


def _tops(hearings: Sequence[Hearing], rate: int, is_speech: bool) -> tuple[Edge, ...]:
    """In one mean spectrum, wide recordings would hide that others are narrow."""

    def width(hearing: Hearing) -> float:
        density = decibels((hearing.signal + hearing.background) / band_widths(rate))
        return float((density - density.max() + DEEPEST_DB).clip(0, 10) @ band_widths(rate))

    if len(hearings) < 2:
        return ()
    ordered, count = sorted(hearings, key=width), max(len(hearings) // 3, 1)
    starts = 0, (len(ordered) - count) // 2, len(ordered) - count
    thirds = (_band(ordered[start : start + count], rate, is_speech)[1] for start in starts)
    narrow, middle, wide = sorted(thirds, key=lambda edge: edge.hz)
    differ = narrow.is_sure and (wide.hz if wide.is_sure else wide.reach_hz) > TOPS_DIFFER * narrow.hz
    return (narrow, middle, wide) if differ else ()


def _spread(powers: Sequence[float]) -> Spread:
    return Spread(*np.quantile(decibels(np.array(powers)), [0.1, 0.5, 0.9]).round(1).tolist())
