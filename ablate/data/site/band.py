"""The edges of the band in which a signal was recorded, from its mean spectrum alone.

A sound's own spectrum wanders slowly over the octaves, and a filter's edge falls steeply. So each possible edge is
taken out in turn, and weighed by how natural the rest looks: by its likelihood under a Gaussian process. Where the
background hides the signal, the spectrum is only known to lie below a bound.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from ablate.data.site.frames import band_centres, band_widths, decibels
from ablate.profiles import Edge

Strays = tuple[tuple[float, float], ...]

ORDERS = np.array([3, 4, 6, 8, 12, 20, 40])  # of Butterworth filters. The last is as steep as a resampler.
DEPTHS_DB = (30, 42, 200)  # at which a fall may end, in clicks, distortion or a filter's own ripple
DEEPEST_DB = 55  # under the spectrum's peak. Below that lie the leakage of the frames and the rounding of samples.
LOWEST_HZ = 50
HIGHEST_SHARE = 0.93  # of half the sample rate. Above it every converter cuts.
CLEARLY = 4  # times the power at which a band is just heard
SPEECH_HZ, SPEECH_DB = (550, 2000, 8000, 32000), (0, -18, -27, -57)  # the rough shape of its mean spectrum
# How far a spectrum strays from its usual shape: pairs of dB, and the octaves over which it does.
SPEECH_STRAYS = ((4, 2), (2, 0.25), (1, 0.01))
OTHER_STRAYS = ((12, 2), (3, 0.25), (2, 0.01))
SURE = 0.8
TOP_TOLERANCE, BOTTOM_TOLERANCE = 1.15, 1.4  # the ratio within which an edge must be sure. Low bins are coarse.


@dataclass(frozen=True, eq=False)
class Spectra:
    """Powers by band."""

    signal: np.ndarray
    background: np.ndarray
    faintest: np.ndarray  # a signal under this cannot be told from the background
    rate: int
    is_speech: bool

    @cached_property
    def heard(self) -> np.ndarray:
        return self.signal > self.faintest


def band_of(spectra: Spectra) -> tuple[Edge, Edge]:
    """Returns the bottom and the top."""
    hertz = band_centres(spectra.rate)
    inside = (hertz >= LOWEST_HZ) & (hertz <= HIGHEST_SHARE * spectra.rate / 2)
    peak = hertz[(spectra.signal / band_widths(spectra.rate) * (inside & spectra.heard)).argmax()]
    middle = max(peak, SPEECH_HZ[0] * spectra.is_speech)
    below, above = np.flatnonzero(inside & (hertz <= 2 * middle)), np.flatnonzero(inside & (hertz >= middle / 1.2))
    return _edge(spectra, below[::-1], is_top=False), _edge(spectra, above, is_top=True)


def attenuation_db(hertz: np.ndarray, edge_hz: np.ndarray | float, order: np.ndarray | int, rate: int) -> np.ndarray:
    """Returns that of `BandLimit` above an edge or, with a negative order, below it."""
    ratio = np.tan(np.pi * np.clip(hertz / rate, 1e-6, 0.4999)) / np.tan(np.pi * np.minimum(edge_hz / rate, 0.4999))
    return np.logaddexp(0, 2 * order * np.log(ratio)) * 10 / np.log(10)


def _edge(spectra: Spectra, bands: np.ndarray, is_top: bool) -> Edge:
    """The bands run outwards from the middle of the spectrum."""
    hertz, nyquist = band_centres(spectra.rate)[bands], spectra.rate / 2
    end, inner, tolerance = (nyquist, min, TOP_TOLERANCE) if is_top else (0.0, max, BOTTOM_TOLERANCE)
    if spectra.heard[bands].sum() < 3:
        return Edge(end, 0, is_sure=False, reach_hz=nyquist - end)
    grid = np.meshgrid(np.geomspace(hertz[0], hertz[-1], 3 * len(hertz)), ORDERS, DEPTHS_DB, indexing="ij")
    edges, orders, depths = (each.reshape(-1, 1) for each in grid)
    cuts = attenuation_db(hertz, edges, orders if is_top else -orders, spectra.rate)
    cuts = -decibels(10 ** (-cuts / 10) + 10 ** (-depths / 10))
    chances = _chances(spectra, bands, np.vstack([cuts, 0 * hertz]))
    places = np.append(edges, end or LOWEST_HZ)

    middle = places[chances.cumsum().searchsorted(0.5)]
    is_sure = chances[(places >= middle / tolerance) & (places <= middle * tolerance)].sum() >= SURE
    clear = hertz[(spectra.signal > CLEARLY * spectra.faintest)[bands]]
    last_clear = clear[-1] if len(clear) else hertz[0]
    reach = round(inner(places[chances.cumsum().searchsorted(0.05)], last_clear))
    if middle == places[-1]:  # what the background hides may hold an edge
        return Edge(end, 0, bool(is_sure and abs(np.log(last_clear / hertz[-1])) < np.log(tolerance)), reach)
    return Edge(float(f"{middle:.3g}"), int(orders[chances[:-1].argmax(), 0]), bool(is_sure), reach)


def _chances(spectra: Spectra, bands: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    """Returns the probability of each row of cuts. The last cuts nothing, and starts as likely as all the others."""
    hertz, widths = band_centres(spectra.rate)[bands], band_widths(spectra.rate)[bands]
    prior = np.log(np.append(np.full(len(cuts) - 1, 0.5 / (len(cuts) - 1)), 0.5))

    def scores(power: np.ndarray, heard: np.ndarray, is_speech: bool) -> np.ndarray:
        density = decibels(power[bands] / widths)
        floor = density[heard].max() - DEEPEST_DB
        usual = np.interp(np.log(hertz), np.log(SPEECH_HZ), SPEECH_DB) if is_speech else 0
        undone = np.maximum(density, floor) - usual + cuts
        strays = SPEECH_STRAYS if is_speech else OTHER_STRAYS
        return prior + _log_likelihoods(np.log2(hertz), undone, heard & (density > floor), strays)

    bounded = np.where(spectra.heard, spectra.signal, spectra.signal.clip(0) + spectra.faintest)
    total = scores(bounded, spectra.heard[bands], spectra.is_speech)
    if spectra.background.any():  # a microphone or a line cuts the background too, unless that comes in after it
        of_background = special.log_softmax(scores(spectra.background, np.ones(len(bands), bool), is_speech=False))
        total += np.logaddexp(0, of_background - prior)
    return special.softmax(total)


def _log_likelihoods(octaves: np.ndarray, spectra: np.ndarray, heard: np.ndarray, strays: Strays) -> np.ndarray:
    """Returns that of each row as a natural spectrum, up to a constant. Where it is not heard, it is an upper bound."""
    spectra = spectra - spectra[-1, heard].mean()
    apart = np.sqrt(3) * np.abs(octaves[:, None] - octaves)
    # Matérn kernels, and a constant that leaves the level free.
    covariance = 100**2 + np.sum(
        [size**2 * (1 + apart / span) * np.exp(-apart / span) for size, span in strays], axis=0
    )
    inverse = np.linalg.inv(covariance[heard][:, heard])
    scores = -0.5 * ((spectra[:, heard] @ inverse) * spectra[:, heard]).sum(axis=1)
    if heard.all():
        return scores
    across = covariance[heard][:, ~heard]
    spread = np.sqrt(covariance.diagonal()[~heard] - (across * (inverse @ across)).sum(axis=0))
    room = (spectra[:, ~heard] - spectra[:, heard] @ inverse @ across) / spread
    return scores + special.log_ndtr(room).min(axis=1)  # neighbours say much the same, so only the tightest counts
