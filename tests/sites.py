"""Recordings of a made-up site, with a known band, level and SNR."""

from functools import cache

import numpy as np
import soundfile

from ablate.data.audio.synthesis import speech

RATE = 16000


@cache
def utterances(seed=0, count=8, rate=RATE):
    """Each has an RMS of 1, and a gap follows it."""
    spoken = [speech(1, rate, 100 * seed + number) for number in range(count)]
    return np.concatenate([np.pad(each / each.std(), (0, rate)) for each in spoken])


def through(audio, high_hz, order=8, rate=RATE):
    if high_hz is None:
        return audio
    gains = 1 / np.hypot(1, (np.fft.rfftfreq(len(audio), 1 / rate) / high_hz) ** order)
    return np.fft.irfft(np.fft.rfft(audio) * gains, len(audio))


def hiss(length, seed=0):
    return np.random.default_rng(seed).standard_normal(length)


def recording(seed=0, snr_db=15, high_hz=None, level_db=-30, noise=hiss, noise_after_band=False, count=8):
    signal = through(utterances(seed, count), high_hz)
    background = through(noise(len(signal), seed), None if noise_after_band else high_hz)
    mixed = signal / (signal.std() * 2**0.5) + background / background.std() * 10 ** (-snr_db / 20)
    return mixed * 10 ** (level_db / 20)


def write(folder, recordings, rate=RATE, suffix="wav"):
    folder.mkdir(parents=True, exist_ok=True)
    for number, audio in enumerate(recordings):
        soundfile.write(folder / f"take{number}.{suffix}", audio, rate)
    return folder


def plant(folder, takes=3, **settings):
    return write(folder, [recording(seed, **settings) for seed in range(takes)])
