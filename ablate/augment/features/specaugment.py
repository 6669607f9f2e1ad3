"""SpecAugment (Park et al. 2019, arXiv:1904.08779): a time warp, frequency masks and time masks, together or alone."""

from typing import Any, Unpack

import numpy as np

from ablate.augment.core.batch import Batch, Draws
from ablate.augment.core.parameters import Choice, Parameter, number, one_of, parameter, whole_number
from ablate.augment.core.randomness import Random
from ablate.augment.core.transform import Common, Stage, Transform
from ablate.augment.signal.spectrograms import mask, warp_frames
from ablate.errors import InputError

FILLS = ("zero", "mean")
MOST_MASKS = 1000
LONGEST_WARP = 10**6

_PAPER = {"max_frames": 80, "freq_width": (0, 27), "freq_count": 2, "time_width": (0, 100), "time_count": 2}
_SWITCHBOARD = _PAPER | {"max_frames": 40, "time_width": (0, 70), "max_fraction": 0.2}
PRESETS: dict[str, dict[str, Any]] = {
    "lb": _PAPER | {"freq_count": 1, "time_count": 1},
    "ld": _PAPER,
    "sm": _SWITCHBOARD | {"freq_width": (0, 15)},
    "ss": _SWITCHBOARD,
    "mild": _PAPER | {"max_frames": 5, "freq_width": (0, 30), "time_width": (0, 40), "fill": "mean"},
    "keyword": {
        "max_frames": 0,
        "freq_width": (0, 15),
        "freq_count": 1,
        "time_width": (0, 20),
        "time_count": 1,
        "max_fraction": 0.2,
        "fill": "mean",
    },
    "adaptive": _PAPER | {"adaptive_count": 0.04, "adaptive_width": 0.04},
}


class TimeWarp(Transform):
    """Move one frame by up to `max_frames` (the paper's W), stretching one side of it and squeezing the other.

    Clips of 2W frames or fewer are left alone.
    """

    domain = "features"
    stage = Stage.WARP

    def __init__(self, max_frames: int = 5, **common: Unpack[Common]) -> None:
        super().__init__(**common)
        self.max_frames = whole_number("max_frames", max_frames, 0, LONGEST_WARP)

    def draw(self, batch: Batch, random: Random) -> Draws:
        reach = self.max_frames
        fits = (batch.sizes > 2 * reach) & (reach > 0)
        centre = random.integers(reach, batch.sizes - reach)
        moved_to = centre + random.integers(1 - reach, reach + 1)
        return {"applied": fits, "centre": centre * fits, "moved_to": moved_to * fits}

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        return warp_frames(batch, draws["centre"], draws["moved_to"])


class FreqMask(Transform):
    """Hide `count` bands of bins (mF) under zero or the clip's mean. A `width` of (0, F) is 0 to F - 1 bins."""

    domain = "features"
    stage = Stage.FREQ_MASK

    def __init__(
        self, width: Parameter = (0, 27), count: int = 2, fill: str = "zero", **common: Unpack[Common]
    ) -> None:
        super().__init__(**common)
        self.width = _checked_width("width", width)
        self.count = whole_number("count", count, 0, MOST_MASKS)
        self.fill = one_of("fill", fill, FILLS)

    def draw(self, batch: Batch, random: Random) -> Draws:
        bins = batch.data.shape[2]
        width = np.minimum(_widths(self.width, self.count, random), bins)
        start = random.integers(0, bins - width + 1, self.count)
        return {"applied": np.full(len(batch), self.count > 0), "freq_start": start, "freq_width": width}

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        return mask(batch, draws, self.fill)


class TimeMask(Transform):
    """Hide `count` runs of frames (mT). A `width` of (0, T) is 0 to T - 1 frames.

    No mask covers more than `max_fraction` of its clip (the paper's p). Above zero, `adaptive_width` (pS) sets T and
    `adaptive_count` (pM) the count, up to `max_count`, as shares of the clip's frames (arXiv:1912.05533).
    """

    domain = "features"
    stage = Stage.TIME_MASK

    def __init__(
        self,
        width: Parameter = (0, 40),
        count: int = 2,
        max_fraction: float = 1.0,
        adaptive_width: float = 0.0,
        adaptive_count: float = 0.0,
        max_count: int = 20,
        fill: str = "zero",
        **common: Unpack[Common],
    ) -> None:
        super().__init__(**common)
        self.width = _checked_width("width", width)
        self.count = whole_number("count", count, 0, MOST_MASKS)
        self.max_fraction = number("max_fraction", max_fraction, 0, 1)
        self.adaptive_width = number("adaptive_width", adaptive_width, 0, 1)
        self.adaptive_count = number("adaptive_count", adaptive_count, 0, 1)
        self.max_count = whole_number("max_count", max_count, 0, MOST_MASKS)
        self.fill = one_of("fill", fill, FILLS)

    def draw(self, batch: Batch, random: Random) -> Draws:
        frames = batch.sizes[:, None]
        columns = self.max_count if self.adaptive_count else self.count
        if self.adaptive_width:
            width = random.integers(0, _share(frames, self.adaptive_width), columns)
        else:
            width = _widths(self.width, columns, random)
        count = _share(frames, self.adaptive_count) if self.adaptive_count else np.full_like(frames, columns)
        cap = _share(frames, self.max_fraction)
        in_use = (np.arange(columns) < count) & (cap > 0)
        width = np.minimum(width, cap) * in_use
        start = random.integers(0, frames - width + 1, columns) * in_use
        return {"applied": in_use.any(axis=1), "time_start": start, "time_width": width}

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        return mask(batch, draws, self.fill)


class SpecAugment(Transform):
    """TimeWarp, FreqMask and TimeMask behind one gate. The defaults are gentle; `preset` gives the usual settings."""

    domain = "features"
    stage = Stage.WARP

    def __init__(
        self,
        max_frames: int = 5,
        freq_width: Parameter = (0, 27),
        freq_count: int = 2,
        time_width: Parameter = (0, 40),
        time_count: int = 2,
        max_fraction: float = 1.0,
        adaptive_width: float = 0.0,
        adaptive_count: float = 0.0,
        max_count: int = 20,
        fill: str = "zero",
        **common: Unpack[Common],
    ) -> None:
        super().__init__(**common)
        self.freq_width = _checked_width("freq_width", freq_width)
        self.freq_count = whole_number("freq_count", freq_count, 0, MOST_MASKS)
        self.time_width = _checked_width("time_width", time_width)
        self.time_count = whole_number("time_count", time_count, 0, MOST_MASKS)
        warp = TimeWarp(max_frames)
        time = TimeMask(time_width, time_count, max_fraction, adaptive_width, adaptive_count, max_count, fill)
        self.max_frames, self.max_fraction, self.max_count = warp.max_frames, time.max_fraction, time.max_count
        self.adaptive_width, self.adaptive_count, self.fill = time.adaptive_width, time.adaptive_count, fill
        self._parts = (warp, FreqMask(freq_width, freq_count, fill), time)

    @classmethod
    def preset(cls, preset: str, /, **changes: Any) -> "SpecAugment":
        """One of lb, ld, sm, ss, mild, keyword and adaptive. They assume 80 zero-mean bins and a 10 ms hop."""
        return cls(**PRESETS[one_of("the preset", str(preset).lower(), PRESETS)] | changes)

    def draw(self, batch: Batch, random: Random) -> Draws:
        warp, freq, time = (part.draw(batch, random) for part in self._parts)
        return warp | freq | time | {"applied": warp["applied"] | freq["applied"] | time["applied"]}

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        if draws["centre"].any():
            batch = warp_frames(batch, draws["centre"], draws["moved_to"])
        return mask(batch, draws, self.fill)


def _checked_width(name: str, value: Any) -> Parameter:
    width = parameter(name, value, 0, 2**31)
    if np.any(np.mod(width.values if isinstance(width, Choice) else width, 1)):
        raise InputError(f"{name} counts bins or frames, so it takes whole numbers, not {value}")
    return width


def _widths(width: Parameter, count: int, random: Random) -> np.ndarray:
    if isinstance(width, Choice):
        return np.array(width.values, dtype=np.int64)[random.integers(0, len(width.values), count)]
    low, high = width if isinstance(width, tuple) else (width, width)
    return random.integers(int(low), int(high), count)


def _share(frames: np.ndarray, fraction: float) -> np.ndarray:
    return (frames * fraction + 1e-9).astype(np.int64)  # 0.29 * 100 is a hair under 29
