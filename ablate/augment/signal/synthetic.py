"""Synthetic noise that is read like a recording, since copying a stretch is ten times quicker than making one."""

from typing import NamedTuple

import numpy as np

from ablate.augment.signal.cache import remembered
from ablate.augment.signal.sources import BLOCK_SECONDS

COLORS = ("white", "pink", "varied")
SYNTHETIC_SECONDS = 120
LOWEST_HZ = 20  # infrasound would take much of the power that the SNR counts, and mask nothing

# Varied noise is a row of scenes, each with a spectrum and a course of loudness of its own.
SCENES_PER_BLOCK = 8
SLOPES_DB = (-6, 2)  # per octave
BANDS = np.log2(100) + np.arange(15) / 2  # in octaves, from 100 Hz to 12.8 kHz
MOST_RIPPLE_DB = 10
DEPTHS_DB = (0, 4, 10)  # of the changes in loudness: steady, swelling or in bursts
CHANGES_PER_SECOND = (2, 40)
FADE_SECONDS = 0.01


class SyntheticNoise(NamedTuple):
    color: str

    def length(self, sample_rate: int) -> int:
        return SYNTHETIC_SECONDS * sample_rate

    @remembered
    def mono(self, sample_rate: int, block: int) -> np.ndarray:
        noise = np.random.default_rng(block).standard_normal(BLOCK_SECONDS * sample_rate)
        if self.color == "pink":
            hertz = np.fft.rfftfreq(len(noise), 1 / sample_rate)
            noise = _filtered(noise, (hertz >= LOWEST_HZ) / np.maximum(hertz, LOWEST_HZ) ** 0.5)
        elif self.color == "varied":
            scenes = enumerate(np.array_split(noise, SCENES_PER_BLOCK))
            noise = np.concatenate(
                [_scene(white, sample_rate, np.random.default_rng([block, 1 + at])) for at, white in scenes]
            )
        return noise.astype(np.float32)


def _scene(white: np.ndarray, rate: int, rng: np.random.Generator) -> np.ndarray:
    """Return white noise with a random spectrum and a random course of loudness, at unit power."""
    hertz, time = np.fft.rfftfreq(len(white), 1 / rate), np.arange(len(white)) / rate
    bands_db = rng.uniform(*SLOPES_DB) * BANDS + rng.normal(0, rng.uniform(0, MOST_RIPPLE_DB), len(BANDS))
    spectrum_db = np.interp(np.log2(np.maximum(hertz, LOWEST_HZ)), BANDS, bands_db)
    moments = np.arange(0, time[-1] + 1, np.exp(-rng.uniform(*np.log(CHANGES_PER_SECOND))))
    loudness_db = np.interp(time, moments, rng.normal(0, rng.choice(DEPTHS_DB), len(moments)))
    fades = np.minimum(np.minimum(time, time[::-1]) / FADE_SECONDS + 1e-3, 1)  # or each scene would start with a click
    scene = _filtered(white, (hertz >= LOWEST_HZ) * 10 ** (spectrum_db / 20)) * 10 ** (loudness_db / 20) * fades
    return scene / (scene.std() + 1e-30)


def _filtered(noise: np.ndarray, gains: np.ndarray) -> np.ndarray:
    return np.fft.irfft(np.fft.rfft(noise) * gains, len(noise))
