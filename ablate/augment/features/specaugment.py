"""SpecAugment (Park et al. 2019, arXiv:1904.08779): a time warp, frequency masks and time masks, together or alone."""

from typing import Any, Unpack

import numpy as np

from ablate.augment.core import strength, words
from ablate.augment.core.batch import Batch, Draws
from ablate.augment.core.parameters import Choice, Parameter, bounds, number, one_of, whole_number, whole_parameter
from ablate.augment.core.randomness import Random
from ablate.augment.core.transform import Common, Stage, Transform
from ablate.augment.signal.spectrograms import mask, warp_frames

FILLS = ("zero", "mean")
RULES = ("paper", "paddlespeech")
MOST_MASKS = 1000
LONGEST_WARP = 10**6
WIDEST_MASK = 2**31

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
    "scaled": {"max_frames": 0, "adaptive_freq_width": 0.15, "adaptive_width": 0.1, "fill": "mean"},
}


class TimeWarp(Transform):
    """Moves one frame of the features in time, stretching one side of it and squeezing the other.

    Args:
        max_frames: The farthest move (the paper's W). Clips of 2W frames or fewer are left alone.
        **common: `p`, `seed`, `name` and `time_axis`, as for every `Transform`.

    Example:
        >>> import torch
        >>> from ablate.augment import Batch, TimeWarp
        >>> out = TimeWarp(max_frames=5)(Batch(torch.rand(2, 100, 40), sample_rate=100, lengths=[100, 10]))
        >>> out.draws["timewarp"]["applied"].tolist()
        [True, False]
    """

    domain = "features"
    stage = Stage.WARP
    moves_targets = True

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

    def scaled_arguments(self, factor: float) -> dict[str, Any]:
        return {"max_frames": strength.whole_times(self.max_frames, factor, LONGEST_WARP)}

    def resized_arguments(self, bins: float, frames: float) -> dict[str, Any]:
        return self.scaled_arguments(frames)

    def effect_in_words(self) -> str:
        return f"a time warp of up to {words.counted(self.max_frames, 'frame')}"


class Masks(Transform):
    """What masks along either axis share: their arguments, and how they are placed."""

    domain = "features"

    def __init__(
        self, width: Parameter, count: int, fill: str, adaptive_width: float, rule: str, **common: Unpack[Common]
    ) -> None:
        super().__init__(**common)
        self.width = whole_parameter("width", width, 0, WIDEST_MASK)
        self.count = whole_number("count", count, 0, MOST_MASKS)
        self.fill = one_of("fill", fill, FILLS)
        self.adaptive_width = number("adaptive_width", adaptive_width, 0, 1)
        self.rule = one_of("rule", rule, RULES)

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        return mask(batch, draws, self.fill)

    def scaled_arguments(self, factor: float) -> dict[str, Any]:
        return {
            "width": strength.whole_times(self.width, factor, WIDEST_MASK),
            "adaptive_width": strength.times(self.adaptive_width, factor, 0, 1),
        }

    def _placed(self, count: int, size: Any, cap: Any, random: Random) -> tuple[Any, Any]:
        """Return the starts and widths of `count` masks for each example, along an axis of `size` steps."""
        width = self._widths(count, size, random)
        if self.rule == "paper":
            width = np.minimum(width, cap)
            return random.integers(0, size + 1 - width, count), width
        fits = (width > 0) & (width < size)
        start = random.integers(0, size - width, count) * fits
        return start, np.minimum(self._widths(count, size, random), np.minimum(size - start, cap)) * fits

    def _widths(self, count: int, size: Any, random: Random) -> np.ndarray:
        if self.adaptive_width:
            return random.integers(0, _share(size, self.adaptive_width), count)
        if isinstance(self.width, Choice):
            return random.sample(self.width, count).astype(np.int64)
        low, high = bounds(self.width)
        return random.integers(int(low), int(high), count)

    def _width_in_words(self, steps: str, whole: str) -> str:
        if self.adaptive_width:
            return f"up to {self.adaptive_width * 100:g}% of the {whole}"
        width = self.width  # a range leaves out its upper end
        return f"{words.amount((width[0], max(width[0], width[1] - 1)) if isinstance(width, tuple) else width)} {steps}"


class FreqMask(Masks):
    """Hides bands of frequency bins, so that a model does not rely on any one of them.

    Args:
        width: The bins in a band. A range (0, F) is 0 to F - 1 bins.
        count: The number of bands (the paper's mF).
        fill: What replaces them: "zero", or the clip's "mean".
        adaptive_width: Above zero, it replaces `width`: F is this share of the bins, however many there are.
        rule: How a band is placed. By the "paper", it lies wholly inside the features. By "paddlespeech", the start
            leaves room for one drawn width, and the band has a second one, cut off at the edge. It is skipped where
            the first does not fit.
        **common: `p`, `seed`, `name` and `time_axis`, as for every `Transform`.

    Example:
        >>> import torch
        >>> from ablate.augment import FreqMask
        >>> masked = FreqMask(width=8, count=1)(torch.ones(100, 40))
        >>> int((masked == 0).all(dim=0).sum())
        8
    """

    stage = Stage.FREQ_MASK

    def __init__(
        self,
        width: Parameter = (0, 27),
        count: int = 2,
        fill: str = "zero",
        adaptive_width: float = 0.0,
        rule: str = "paper",
        **common: Unpack[Common],
    ) -> None:
        super().__init__(width, count, fill, adaptive_width, rule, **common)

    def draw(self, batch: Batch, random: Random) -> Draws:
        bins = batch.data.shape[-1]
        start, width = self._placed(self.count, bins, bins, random)
        return {"applied": np.full(len(batch), self.count > 0), "freq_start": start, "freq_width": width}

    def resized_arguments(self, bins: float, frames: float) -> dict[str, Any]:
        return {"width": strength.whole_times(self.width, bins, WIDEST_MASK)}

    def effect_in_words(self) -> str:
        return f"{words.counted(self.count, 'frequency mask')} of {self._width_in_words('bins', 'bins')}"


class TimeMask(Masks):
    """Hides runs of frames, so that a model does not rely on any one moment.

    Args:
        width: The frames in a run. A range (0, T) is 0 to T - 1 frames.
        count: The number of runs (the paper's mT).
        max_fraction: The largest share of its clip that one run may cover (the paper's p).
        adaptive_width: Above zero, it replaces `width`: T is this share of the clip's frames (pS in arXiv:1912.05533).
        adaptive_count: Above zero, the number of runs is this share of the clip's frames (pM).
        max_count: The most runs that `adaptive_count` may give.
        fill: What replaces them: "zero", or the clip's "mean".
        rule: How a run is placed, as for `FreqMask`. It matters for clips shorter than T: by the "paper", a run
            that does not fit hides the whole clip, and by "paddlespeech" it is skipped.
        **common: `p`, `seed`, `name` and `time_axis`, as for every `Transform`.

    Example:
        >>> import torch
        >>> from ablate.augment import TimeMask
        >>> masked = TimeMask(width=30, count=1, max_fraction=0.2)(torch.ones(100, 40))
        >>> int((masked == 0).all(dim=1).sum())
        20
    """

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
        rule: str = "paper",
        **common: Unpack[Common],
    ) -> None:
        super().__init__(width, count, fill, adaptive_width, rule, **common)
        self.max_fraction = number("max_fraction", max_fraction, 0, 1)
        self.adaptive_count = number("adaptive_count", adaptive_count, 0, 1)
        self.max_count = whole_number("max_count", max_count, 0, MOST_MASKS)

    def draw(self, batch: Batch, random: Random) -> Draws:
        frames = batch.sizes[:, None]
        cap = frames if self.max_fraction == 1 else _share(frames, self.max_fraction)
        columns = self.max_count if self.adaptive_count else self.count
        start, width = self._placed(columns, frames, cap, random)
        applied: Any = (cap[:, 0] > 0) & (columns > 0)
        if self.adaptive_count or self.max_fraction < 1:  # some clips get fewer runs than there are columns
            count = _share(frames, self.adaptive_count) if self.adaptive_count else columns
            in_use = (np.arange(columns) < count) & (cap > 0)
            applied, start, width = in_use.any(axis=1), start * in_use, width * in_use
        return {"applied": applied, "time_start": start, "time_width": width}

    def scaled_arguments(self, factor: float) -> dict[str, Any]:
        # At 1 there is no cap. Any other grows with the masks, or it would hold them where they were.
        cap = self.max_fraction if self.max_fraction == 1 else strength.times(self.max_fraction, factor, 0, 1)
        return super().scaled_arguments(factor) | {"max_fraction": cap}

    def resized_arguments(self, bins: float, frames: float) -> dict[str, Any]:
        return {
            "width": strength.whole_times(self.width, frames, WIDEST_MASK),
            "adaptive_count": strength.times(self.adaptive_count, 1 / frames, 0, 1),
        }

    def effect_in_words(self) -> str:
        count, width = words.counted(self.count, "time mask"), self._width_in_words("frames", "clip")
        if self.adaptive_count:
            count = f"up to {words.counted(self.max_count, 'time mask')} ({self.adaptive_count * 100:g} per 100 frames)"
        cap = "" if self.max_fraction == 1 else f" (at most {self.max_fraction * 100:g}% of the clip)"
        return f"{count} of {width}{cap}"


class SpecAugment(Transform):
    """TimeWarp, FreqMask and TimeMask behind one `p`. The defaults are gentle; `preset` gives the usual settings.

    Args:
        max_frames: As for `TimeWarp`.
        freq_width, freq_count: The `width` and `count` of `FreqMask`.
        time_width, time_count: The `width` and `count` of `TimeMask`.
        max_fraction, adaptive_width, adaptive_count, max_count: As for `TimeMask`.
        fill: What replaces the hidden values: "zero", or the clip's "mean".
        adaptive_freq_width: The `adaptive_width` of `FreqMask`.
        rule: How the masks are placed: as in the "paper", or as "paddlespeech" does.
        **common: `p`, `seed`, `name` and `time_axis`, as for every `Transform`.

    Example:
        >>> import torch
        >>> from ablate.augment import SpecAugment
        >>> masked = SpecAugment.preset("ld", seed=0)(torch.ones(300, 80))
        >>> masked.shape, bool((masked == 0).any())
        (torch.Size([300, 80]), True)
    """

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
        adaptive_freq_width: float = 0.0,
        rule: str = "paper",
        **common: Unpack[Common],
    ) -> None:
        super().__init__(**common)
        self.freq_width = whole_parameter("freq_width", freq_width, 0, WIDEST_MASK)
        self.freq_count = whole_number("freq_count", freq_count, 0, MOST_MASKS)
        self.time_width = whole_parameter("time_width", time_width, 0, WIDEST_MASK)
        self.time_count = whole_number("time_count", time_count, 0, MOST_MASKS)
        self.adaptive_freq_width = number("adaptive_freq_width", adaptive_freq_width, 0, 1)
        warp, freq = TimeWarp(max_frames), FreqMask(freq_width, freq_count, fill, adaptive_freq_width, rule)
        time = TimeMask(time_width, time_count, max_fraction, adaptive_width, adaptive_count, max_count, fill, rule)
        self.max_frames, self.max_fraction, self.max_count = warp.max_frames, time.max_fraction, time.max_count
        self.adaptive_width, self.adaptive_count = time.adaptive_width, time.adaptive_count
        self.fill, self.rule = fill, rule
        self._parts = (warp, freq, time)
        self.moves_targets = self.max_frames > 0

    @classmethod
    def preset(cls, preset: str, /, **changes: Any) -> "SpecAugment":
        """One of lb, ld, sm, ss, mild, keyword and adaptive, for 80 bins and a 10 ms hop, or scaled, for any."""
        return cls(**PRESETS[one_of("the preset", str(preset).lower(), PRESETS)] | changes)

    def draw(self, batch: Batch, random: Random) -> Draws:
        warp, freq, time = (part.draw(batch, random) for part in self._parts)
        return warp | freq | time | {"applied": warp["applied"] | freq["applied"] | time["applied"]}

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        if draws["centre"].any():
            batch = warp_frames(batch, draws["centre"], draws["moved_to"])
        return mask(batch, draws, self.fill)

    def scaled_arguments(self, factor: float) -> dict[str, Any]:
        return _as_one(*(part.scaled_arguments(factor) for part in self._parts))

    def resized_arguments(self, bins: float, frames: float) -> dict[str, Any]:
        return _as_one(*(part.resized_arguments(bins, frames) for part in self._parts))

    def effect_in_words(self) -> str:
        in_use = (self.max_frames, self.freq_count, self.time_count or self.adaptive_count)
        parts = [part.effect_in_words() for part, used in zip(self._parts, in_use, strict=True) if used]
        return words.listed(parts) or "no masks"


def _as_one(warp: dict[str, Any], freq: dict[str, Any], time: dict[str, Any]) -> dict[str, Any]:
    """The three parts' arguments by the names that SpecAugment has for them."""
    freq_names = {"width": "freq_width", "adaptive_width": "adaptive_freq_width"}
    return warp | {freq_names[key]: freq[key] for key in freq} | {"time_width": time.pop("width")} | time


def _share(size: Any, fraction: float) -> np.ndarray:
    return np.asarray(size * fraction + 1e-9, dtype=np.int64)  # 0.29 * 100 is a hair under 29
