"""Notes whose classes are a semitone apart, so that pitch and speed change the label and nothing else does."""

from pathlib import Path

import numpy as np
import soundfile

RATE = 8000


def note(hertz, random, seconds=0.4):
    time, harmonics = np.arange(round(seconds * RATE)) / RATE, np.arange(1, 7)[:, None]
    phases = 2 * np.pi * (hertz * 2 ** (random.normal(0, 0.05) / 12) * harmonics * time + random.random((6, 1)))
    sound = (random.uniform(0.3, 1, (6, 1)) / harmonics * np.sin(phases)).sum(0) * np.exp(-time * random.uniform(1, 6))
    return (random.uniform(0.05, 0.3) * sound + random.normal(0, 1e-3, len(time))).astype(np.float32)


def write_notes(folder, classes=6, clips=40, lowest_hz=330, seed=0):
    random = np.random.default_rng(seed)
    for step in range(classes):
        Path(folder, f"note{step}").mkdir(parents=True)
        for clip in range(clips):
            sound = note(lowest_hz * 2 ** (step / 12), random, random.uniform(0.3, 0.5))
            soundfile.write(Path(folder, f"note{step}", f"take{clip}.wav"), sound, RATE)


def hear_note(clips, sample_rate, lowest_hz=330):
    """A predictor that goes by the strongest frequency near the notes."""
    spectra = [np.abs(np.fft.rfft(clip, 4 * sample_rate))[1100:2000] for clip in clips]
    return [f"note{round(12 * np.log2((275 + spectrum.argmax() / 4) / lowest_hz))}" for spectrum in spectra]
