"""What one stretch of a recording holds: the level and the spectrum of its signal, and those of its pauses."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ablate.data.site.activity import activity_of
from ablate.data.site.frames import HOP_SECONDS, hop_of, in_bands, spectra

LEVEL_SECONDS, LEVEL_GATE = 0.4, 0.03  # a window, and the share of the power of loud ones under which one is left out
FRAMES_ALIKE = 5  # in a row, which count as one look at the background


@dataclass(frozen=True, eq=False)
class Hearing:
    """Powers are mean squares, with full scale at 1. Without pauses the background is 0, and stays in the signal."""

    seconds: float
    signal_seconds: float  # 0 if nothing stands out: then all of the stretch is taken for the signal
    silent_seconds: float
    pauses: np.ndarray  # (count, 2): the samples at which each starts and ends
    pause_seconds: float
    level: float  # of the signal alone, while it sounds
    noise: float  # of the pauses, and of any bursts of background
    mean_power: float  # over the whole stretch, which is what `Noise` goes by
    clipped: float  # the share of the signal's samples
    signal: np.ndarray  # by band, less the background
    background: np.ndarray
    swing: np.ndarray  # the background's standard deviation over time


def hear(audio: np.ndarray, rate: int, is_speech: bool, clipped: int) -> Hearing:
    power = spectra(audio, rate)
    activity, bands = activity_of(power, rate), in_bands(power, rate).astype(float)
    active = activity.signal(is_speech)
    pauses = activity.pauses(is_speech) & active.any()
    background = swing = np.zeros(bands.shape[1])
    if pauses.any():
        background = bands[pauses].mean(axis=0)
        swing = ndimage.uniform_filter1d(bands[pauses], FRAMES_ALIKE, axis=0).std(axis=0)
    sounding = active if active.any() else np.ones_like(active)
    bursts, powers = activity.bursts & is_speech & pauses.any(), bands.sum(axis=1)
    noise = powers[pauses | bursts].mean() if pauses.any() else 0.0
    ends = np.flatnonzero(np.diff(pauses, prepend=False, append=False)).reshape(-1, 2)
    return Hearing(
        seconds=len(audio) / rate,
        signal_seconds=float(active.sum() * HOP_SECONDS),
        silent_seconds=float(activity.silent.sum() * HOP_SECONDS),
        pauses=np.minimum((2 * ends + 1) * hop_of(rate) // 2, len(audio)),
        pause_seconds=float(pauses.sum() * HOP_SECONDS),
        level=_level((powers - noise) * (sounding & ~bursts)),
        noise=float(noise),
        mean_power=float(np.mean(np.square(audio, dtype=float))),
        clipped=min(clipped / (int(sounding.sum()) * hop_of(rate)), 1),
        signal=bands[sounding].mean(axis=0) - background,
        background=background,
        swing=swing,
    )


def _level(powers: np.ndarray) -> float:
    """The mean over the windows that are not far under the loud ones, so that the length of pauses does not count."""
    frames = round(LEVEL_SECONDS / HOP_SECONDS)
    windows = ndimage.uniform_filter1d(np.pad(powers, frames), frames).clip(0)
    if not windows.any():
        return 0.0
    return float(windows[windows >= LEVEL_GATE * np.average(windows, weights=windows)].mean())
