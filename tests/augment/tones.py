"""Signals whose right answer is known in closed form, and ways to measure them."""

import numpy as np
import soundfile
from scipy.signal import hilbert

RATE = 16000


def tone(hertz, seconds=1.0, rate=RATE, amplitude=0.5):
    return (amplitude * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)).astype(np.float32)


def burst(hertz, onset, offset, seconds=1.0, rate=RATE):
    clip = tone(hertz, seconds, rate)
    time = np.arange(len(clip)) / rate
    return clip * ((onset <= time) & (time < offset))


def hiss(*shape, seed=0):
    return np.random.default_rng(seed).uniform(-0.5, 0.5, shape).astype(np.float32)


def write(path, audio, rate=RATE):
    """Saved without rounding."""
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, audio, rate, subtype="FLOAT", format="WAV")
    return path


def rms(clip):
    return np.sqrt(np.mean(np.asarray(clip, dtype=np.float64) ** 2, axis=-1))


def decibels(ratio):
    return 20 * np.log10(ratio)


def cents(hertz, reference):
    return 1200 * np.log2(hertz / reference)


def frequency(clip, rate=RATE):
    """Of a steady tone: the slope of its phase."""
    phase = np.unwrap(np.angle(hilbert(np.asarray(clip, dtype=np.float64))))
    return np.polyfit(np.arange(len(phase)) / rate, phase, 1)[0] / (2 * np.pi)


def envelope(clip, hertz, rate=RATE):
    """The amplitude of a tone over time: a least-squares fit to every stretch of one period, or of 2 ms if longer."""
    width = round(rate * max(1 / hertz, 0.002))
    phase = 2 * np.pi * hertz * np.arange(width) / rate
    fit = np.linalg.pinv(np.stack([np.sin(phase), np.cos(phase)], axis=1))
    return np.hypot(*(np.correlate(clip, weights) for weights in fit))


def sounding_span(clip, rate=RATE):
    """When a burst starts and ends, in seconds."""
    return np.flatnonzero(np.abs(clip) > 0.1)[[0, -1]] / rate


def response(transform, rate=RATE):
    """Frequencies, and a linear transform's complex gain at each. A delay shows as an imaginary part."""
    click = np.zeros(rate, dtype=np.float32)
    click[rate // 2] = 1
    return np.fft.rfftfreq(rate, 1 / rate), np.fft.rfft(np.roll(transform(click, rate), -(rate // 2)))


def crackle(samples, sample_rate):
    """A transform as other libraries write them: one clip a call, with numpy's global generator."""
    return samples + np.random.normal(0, 0.01, len(samples))
