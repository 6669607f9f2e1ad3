"""A small source-filter synthesiser: a buzz and a hiss, shaped by formants that glide from letter to letter."""

from dataclasses import dataclass

import numpy as np

# Formants in Hz, loudness of the buzz and of the hiss, the hiss's centre in Hz, and duration in seconds.
_SOUNDS = {
    "a": (730, 1220, 2500, 1.0, 0.0, 2000, 0.14),
    "e": (490, 1850, 2550, 0.9, 0.0, 2000, 0.13),
    "i": (310, 2200, 2900, 0.7, 0.0, 2000, 0.12),
    "o": (520, 900, 2450, 0.9, 0.0, 2000, 0.14),
    "u": (340, 860, 2300, 0.7, 0.0, 2000, 0.12),
    "l": (370, 1150, 2750, 0.45, 0.0, 2000, 0.07),
    "m": (260, 1000, 2200, 0.3, 0.0, 2000, 0.08),
    "n": (260, 1550, 2600, 0.3, 0.0, 2000, 0.08),
    "s": (350, 1600, 2650, 0.0, 0.22, 3400, 0.1),
    "f": (350, 1100, 2300, 0.0, 0.1, 2300, 0.1),
    "t": (300, 1750, 2700, 0.0, 0.3, 3000, 0.04),
    "k": (300, 1900, 2200, 0.0, 0.3, 1700, 0.045),
    " ": (500, 1500, 2500, 0.0, 0.0, 2000, 0.08),
}
# Pairs that differ in one vowel, so that a voice of another size can make one sound like the other.
WORDS = ("mina", "mena", "sola", "sula", "kato", "koto", "fesi", "fese", "lemu", "limu")
_HOP_SECONDS = 0.008
_BANDWIDTHS_HZ = (90, 120, 170)


@dataclass(frozen=True)
class Voice:
    pitch_hz: float
    formant_scale: np.ndarray  # one factor for each formant
    pace: float
    brightness: float  # how much of each formant's strength the next one keeps
    breath: float

    @classmethod
    def draw(cls, rng: np.random.Generator, height: float) -> "Voice":
        """A voice between the lowest (-1) and the highest (1): a small speaker has high pitch and high formants."""
        return cls(
            pitch_hz=155 * np.exp(0.4 * height + rng.normal(0, 0.12)),
            formant_scale=np.exp(0.33 * height + rng.normal(0, 0.045, 3)),
            pace=np.exp(rng.uniform(-0.22, 0.22)),
            brightness=rng.uniform(0.3, 0.8),
            breath=rng.uniform(0.02, 0.25),
        )


def speak(text: str, voice: Voice, sample_rate: int, rng: np.random.Generator) -> np.ndarray:
    """One take of some `WORDS`, with a pause at each end and a faint noise floor. No two takes are alike."""
    sounds = np.array([_SOUNDS[letter] for letter in f" {text} "])
    sounds[:, :3] *= voice.formant_scale * np.exp(rng.normal(0, 0.05, (len(sounds), 3)))
    sounds[:, 3:5] *= np.exp(rng.normal(0, 0.2, (len(sounds), 1)))
    sounds[:, 5] *= voice.formant_scale[2]
    durations = sounds[:, 6] / voice.pace * np.exp(rng.normal(0, 0.15, len(sounds)))
    durations[[0, -1]] = rng.uniform(0.03, 0.15, 2)

    # Each letter holds its values over its middle half, and glides to the next letter's in between.
    hop = round(_HOP_SECONDS * sample_rate)
    ends = durations.cumsum()
    holds = np.stack([ends - 0.75 * durations, ends - 0.25 * durations], axis=1).ravel()
    times = np.arange(0, ends[-1], hop / sample_rate)
    *formants, buzz, hiss, centre = (np.interp(times, holds, track.repeat(2))[:, None] for track in sounds.T[:6])

    hz = np.fft.rfftfreq(2 * hop, 1 / sample_rate)
    tract = sum(
        voice.brightness**number / (1 + ((hz - formant) / bandwidth) ** 2)
        for number, (formant, bandwidth) in enumerate(zip(formants, _BANDWIDTHS_HZ, strict=True))
    )
    friction = 0.5 / (1 + ((hz - centre) / 500) ** 2)

    length = (len(times) + 1) * hop
    melody = rng.normal(0, 0.06) + np.linspace(1, -1, length) * rng.normal(0.06, 0.06)
    noise = rng.standard_normal(length)
    glottis = _pulses(voice.pitch_hz * np.exp(melody), sample_rate) + voice.breath * noise
    frames = np.fft.irfft(_spectra(glottis, hop) * buzz * tract + _spectra(noise, hop) * hiss * friction)
    frames *= _window(hop)
    audio = np.pad(frames[:, :hop].ravel(), (0, hop)) + np.pad(frames[:, hop:].ravel(), (hop, 0))

    audio = audio / audio.std() + 10 ** (rng.uniform(-45, -30) / 20) * rng.standard_normal(length)
    return (audio * rng.uniform(0.2, 0.7) / np.abs(audio).max()).astype(np.float32)


def speech(seconds: float, sample_rate: int = 16000, seed: int = 0) -> np.ndarray:
    """Speech-like audio of an exact length, to try a transform on.

    Args:
        seconds: its length.
        sample_rate: in Hz.
        seed: picks the voice and the words.

    Example:
        >>> from ablate.data import speech
        >>> audio = speech(0.5, sample_rate=8000)
        >>> audio.shape, audio.dtype
        ((4000,), dtype('float32'))
    """
    rng = np.random.default_rng(seed)
    words = rng.choice(WORDS, int(seconds * 3) + 2)  # more than the fastest voice can say in that time
    return speak(" ".join(words), Voice.draw(rng, rng.uniform(-0.5, 0.5)), sample_rate, rng)[
        : round(seconds * sample_rate)
    ]


def _pulses(pitch_hz: np.ndarray, sample_rate: int) -> np.ndarray:
    """Equally strong harmonics up to half the sample rate, summed in closed form, at unit power."""
    harmonics = max(1, int(sample_rate / 2 / pitch_hz.max()))
    cycles = (np.cumsum(pitch_hz) / sample_rate + 0.5) % 1 - 0.5
    width = 2 * harmonics + 1
    return (width * np.sinc(width * cycles) / np.sinc(cycles) - 1) / np.sqrt(2 * harmonics)


def _window(hop: int) -> np.ndarray:
    return np.sin(np.pi * (np.arange(2 * hop) + 0.5) / (2 * hop))


def _spectra(signal: np.ndarray, hop: int) -> np.ndarray:
    blocks = signal.reshape(-1, hop)
    return np.fft.rfft(np.hstack([blocks[:-1], blocks[1:]]) * _window(hop))
