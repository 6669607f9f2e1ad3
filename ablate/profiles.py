"""What recordings sound like, as plain data: a site's, or the training clips'."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Self


@dataclass(frozen=True)
class Edge:
    """The best guess at one end of a band."""

    hz: float  # where it is 3 dB down or, if nothing is cut, where the spectrum ends
    order: int  # of a Butterworth filter that is as steep; 0 if nothing is cut
    is_sure: bool
    reach_hz: float  # sure or not, the band goes at least this far


@dataclass(frozen=True)
class Spread:
    """Over stretches of the recordings: their median, and the bounds of the middle 80%."""

    low: float
    median: float
    high: float


@dataclass(frozen=True)
class Profile:
    """The band, level, noise and clipping of recordings, measured without labels. What cannot be told is None."""

    recordings: int
    seconds: float
    measured_seconds: float  # of long recordings, an even sample is measured
    sample_rate: int  # at which they were measured: beside training clips, at theirs
    is_speech: bool  # otherwise, whatever stands out from the background counts as the signal
    bottom: Edge
    top: Edge
    tops: tuple[Edge, ...]  # of the narrowest, middle and widest third of the stretches; empty unless they differ
    level: Spread  # of the signal while it sounds, in dB against full scale
    snr: Spread | None
    pauses: Literal["noisy", "silent", "none"]
    pause_seconds: float
    clipped_stretches: float  # as a share
    clipped_samples: float  # as a share of the signal's, in a typical clipped stretch
    hertz: tuple[float, ...] = field(repr=False)
    signal_db: tuple[float | None, ...] = field(repr=False)  # power in each Hz; None where the background hides it
    background_db: tuple[float | None, ...] = field(repr=False)
    doubt: str = field(default="", repr=False)  # why all its figures may be wrong
    training: "Profile | None" = field(default=None, repr=False)  # of the training clips, beside a site's
    noise_file: str = field(default="", repr=False)  # the pauses that are for training
    notes: tuple[str, ...] = field(default=(), repr=False)  # on what was read, and on what was made of it

    @property
    def low_hz(self) -> float | None:
        return self.bottom.hz if self.bottom.is_sure else None

    @property
    def high_hz(self) -> float | None:
        """None too where the recordings differ in it."""
        return self.top.hz if self.top.is_sure and not self.tops else None

    @property
    def snr_db(self) -> float | None:
        return self.snr.median if self.snr else None

    @property
    def level_db(self) -> float:
        return self.level.median

    @property
    def unknown(self) -> dict[str, str]:
        """What was not measured, each with the reason."""
        hidden = "the background or the sound's own shape hides it"
        reasons = {"silent": "the pauses are digital silence", "none": "there are too few pauses"}
        return {
            **({} if self.bottom.is_sure else {"the bottom of the band": hidden}),
            **({} if self.top.is_sure else {"the top of the band": hidden}),
            **({} if self.snr else {"the SNR": reasons[self.pauses]}),
            "the room and the microphone's response": "they blend with the sound's own character",
            "background that resembles the signal": "it counts as signal, which raises the SNR",
            "codecs": "they also hide earlier clipping",
        }

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        """The reverse of `dataclasses.asdict`, after a trip through JSON."""
        typed = {
            **{key: tuple(stored[key]) for key in ("hertz", "signal_db", "background_db", "notes")},
            **{key: Edge(**stored[key]) for key in ("bottom", "top")},
            **{key: stored[key] and Spread(**stored[key]) for key in ("level", "snr")},
            "tops": tuple(Edge(**edge) for edge in stored["tops"]),
            "training": stored["training"] and cls.from_stored(stored["training"]),
        }
        return cls(**{**stored, **typed})
