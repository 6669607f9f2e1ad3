"""The built-in noises and rooms of the test conditions.

They are made in other ways than the library's coloured noise and rooms, so no training option can produce them.
"""

import io
from collections.abc import Callable
from pathlib import Path

import numpy as np
import soundfile

from ablate.data.audio.cache import cached_folder
from ablate.data.audio.synthesis import speech

_NOISE_SECONDS = 8
_SPEED_OF_SOUND = 343


def builtin_noises(sample_rate: int) -> list[Path]:
    return _recordings("noises", [_babble, _machine, _traffic, _clatter] * 2, sample_rate)


def builtin_rooms(sample_rate: int) -> list[Path]:
    return _recordings("rooms", [_room] * 12, sample_rate)


def _recordings(name: str, makers: list[Callable[[int, np.random.Generator], np.ndarray]], rate: int) -> list[Path]:
    def build(folder: Path) -> None:
        for number, make in enumerate(makers):
            audio, file = make(rate, np.random.default_rng(number)), io.BytesIO()
            soundfile.write(file, 0.9 * audio / np.abs(audio).max(), rate, format="WAV", subtype="PCM_24")
            (folder / f"{number:02}{make.__name__}.wav").write_bytes(file.getvalue())

    return sorted(cached_folder(name, rate, build).glob("*.wav"))


def _babble(rate: int, rng: np.random.Generator) -> np.ndarray:
    """Six talkers, played backwards so that they say none of the demo's words."""
    talkers = [speech(_NOISE_SECONDS, rate, seed) for seed in rng.integers(2**32, size=6)]
    return np.sum([talker / talker.std() for talker in talkers], axis=0)[::-1]


def _machine(rate: int, rng: np.random.Generator) -> np.ndarray:
    """A motor's harmonics over a throbbing hiss."""
    time = np.arange(_NOISE_SECONDS * rate) / rate
    phase = 2 * np.pi * rng.uniform(50, 120) * time + 2 * np.sin(2 * np.pi * 0.5 * time)
    hum = np.sum([rng.uniform(0.2, 1) / np.sqrt(n) * np.sin(n * phase) for n in range(1, 17)], axis=0)
    throb = 1 + 0.6 * np.sin(2 * np.pi * rng.uniform(6, 14) * time)
    return hum / hum.std() + throb * _band(rng.standard_normal(len(time)), rng.uniform(1200, 2500), 600, rate)


def _traffic(rate: int, rng: np.random.Generator) -> np.ndarray:
    """Bands of noise that swell and fade."""
    time = np.arange(_NOISE_SECONDS * rate) / rate
    bands = [_band(rng.standard_normal(len(time)), centre, centre / 3, rate) for centre in (120, 400, 1000)]
    swells = [1.3 + np.sin(2 * np.pi * (rng.uniform(0.2, 0.6) * time + rng.random())) for _ in bands]
    return np.sum(np.multiply(bands, swells), axis=0)


def _clatter(rate: int, rng: np.random.Generator) -> np.ndarray:
    """Things that ring when they are struck, a few dozen times a second."""
    length = _NOISE_SECONDS * rate
    strikes = [rng.standard_normal(length) * (rng.random(length) < 6 / rate) for _ in range(6)]
    return np.sum([_band(hits, rng.uniform(400, min(5000, 0.45 * rate)), 12, rate) for hits in strikes], axis=0)


def _band(signal: np.ndarray, centre_hz: float, width_hz: float, rate: int) -> np.ndarray:
    """The signal through a resonance, at unit power."""
    hz = np.fft.rfftfreq(len(signal), 1 / rate)
    filtered = np.fft.irfft(np.fft.rfft(signal) / (1 + 1j * (hz - centre_hz) / width_hz), len(signal))
    return filtered / filtered.std()


def _room(rate: int, rng: np.random.Generator) -> np.ndarray:
    """A box-shaped room by the image method (Allen and Berkley, 1979), with the talker 1 to 2 m away."""
    size = rng.uniform([5, 4.5, 2.6], [10, 8, 3.6])
    microphone = size * rng.uniform(0.45, 0.55, 3)
    angle = rng.uniform(0, 2 * np.pi)
    talker = microphone + rng.uniform(1, 2) * np.array([np.cos(angle), np.sin(angle), 0.1])
    seconds = 0.6
    reach = seconds * _SPEED_OF_SOUND

    offsets, bounces = [], []
    for side, source, listener in zip(size, talker, microphone, strict=True):
        images = np.arange(-int(reach / side), int(reach / side) + 1)
        offsets.append(images * side + np.where(images % 2, side - source, source) - listener)
        bounces.append(np.abs(images))
    distance = np.sqrt(sum(offset**2 for offset in np.ix_(*offsets))).ravel()
    # A sign that flips at each wall keeps the echoes from piling up at 0 Hz.
    strength = (-rng.uniform(0.78, 0.88)) ** np.ravel(sum(np.ix_(*bounces))) / distance
    response = np.bincount(np.round(distance / _SPEED_OF_SOUND * rate).astype(int), strength)[: round(seconds * rate)]
    # Echoes that land on one sample must not outdo the direct sound, which marks time zero.
    direct = np.flatnonzero(response)[0]
    response[direct + 1 :] = response[direct + 1 :].clip(-0.9 * response[direct], 0.9 * response[direct])
    return response
