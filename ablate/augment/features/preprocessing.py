"""Preprocessing, which stays on in evaluation: level, log-mel features and their standardising."""

import functools
import math
import warnings
from collections.abc import Sequence
from types import ModuleType
from typing import Any, Unpack

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from ablate.augment.core.batch import Batch, Draws, beside
from ablate.augment.core.parameters import brief, number, one_of, whole_number
from ablate.augment.core.transform import Common, Stage, Transform
from ablate.augment.signal.clips import quick_views
from ablate.augment.signal.kernels import compiled
from ablate.documents import check_size
from ablate.errors import InputError, InputTypeError, MissingModuleError

SETTINGS = ("sample_rate", "bins", "window_ms", "hop_ms")
POWER_FLOOR = 1e-6  # about white noise at -80 dBFS: digital silence must not become an outlier


class Normalize(Transform):
    """Brings each clip to one level, in evaluation too. Silence stays silent.

    Args:
        mode: What is measured: "peak" or "rms".
        level_db: The level in dBFS. By default 0 for the peak, and -20 for RMS.
        **common: As for every `Transform`, but `p` must be 1.

    Example:
        >>> import torch
        >>> from ablate.augment import Normalize
        >>> Normalize()(torch.tensor([0.1, -0.2]), sample_rate=16000).tolist()
        [0.5, -1.0]
    """

    stage = Stage.NORMALIZE
    moves_targets = True
    preprocessing = True

    def __init__(self, mode: str = "peak", level_db: float | None = None, **common: Unpack[Common]) -> None:
        super().__init__(**common)
        self.mode = one_of("mode", mode, ("peak", "rms"))
        self.level_db = {"peak": 0, "rms": -20}[mode] if level_db is None else number("level_db", level_db, -100, 0)

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        if batch.data.shape[1] == 0:
            return batch
        if self.mode == "rms":
            level = batch.rms()
        else:
            level = batch.tracks.pooled(batch.data.abs().amax(dim=1, keepdim=True), torch.amax)
        return batch.replace(data=batch.data / torch.where(level > 0, level * 10 ** (-self.level_db / 20), 1))


class LogMel(Transform):
    """Turns audio into the natural log of mel power, as (frames, bins). Frame `i` is a Hann window centred on `i` hops.

    Args:
        sample_rate: The rate of the audio. Another rate raises a warning, and gets the same window and hop in time.
        bins: The number of mel bands, up to 512.
        window_ms: The length of a frame in milliseconds, from 2 to 1000.
        hop_ms: The time from one frame to the next, from 1 to `window_ms`.
        **common: As for every `Transform`, but `p` must be 1.

    Example:
        >>> import torch
        >>> from ablate.augment import LogMel
        >>> LogMel(sample_rate=16000, bins=40)(torch.zeros(16000)).shape
        torch.Size([101, 40])
    """

    stage = Stage.LOG_MEL
    moves_targets = False
    preprocessing = True
    needs_full_scale = True
    _fewest_bins = 1

    def __init__(
        self,
        sample_rate: int = 16000,
        bins: int = 80,
        window_ms: float = 25,
        hop_ms: float = 10,
        **common: Unpack[Common],
    ) -> None:
        super().__init__(**common)
        self.sample_rate = whole_number("sample_rate", sample_rate, 1000, 384_000)
        self.bins = whole_number(_setting("bins"), bins, self._fewest_bins, 512)
        self.window_ms = number(_setting("window_ms"), window_ms, 2, 1000)
        self.hop_ms = number(_setting("hop_ms"), hop_ms, 1, 1000)
        if self.hop_ms > self.window_ms:
            raise InputError(
                f"{_setting('hop_ms')} is {hop_ms}, but {_setting('window_ms')} is only {window_ms}, "
                "so audio between the windows would be lost: shorten the hop or lengthen the window"
            )
        import_torchaudio()
        compiled("fourier")

    def settings(self) -> dict[str, float]:
        return {key: getattr(self, key) for key in SETTINGS}

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        hop = round(batch.sample_rate * self.hop_ms / 1000)
        if hop < 1:
            raise InputError(f"sample_rate={batch.sample_rate:g} leaves no sample in a hop: give the rate in hertz")
        if batch.sample_rate != self.sample_rate:
            warnings.warn(
                f"these features were set up and tested with sample_rate={self.sample_rate}, "
                f"not {batch.sample_rate:g}: resample the audio",
                stacklevel=2,
            )
        data, counts = self._frames(batch, hop)
        return batch.replace(data=data, lengths=torch.from_numpy(counts), sample_rate=batch.sample_rate / hop)

    def _default_rate(self) -> float:
        return self.sample_rate

    def _frames(self, batch: Batch, hop: int) -> tuple[Tensor, np.ndarray]:
        rate, (clips,) = batch.sample_rate, quick_views(batch.data)
        analysis = _analysis(rate, min(rate, self.sample_rate) / 2, self.bins, round(rate * self.window_ms / 1000))
        counts = np.where(batch.sizes > 0, batch.sizes // hop + 1, 0)
        if isinstance(clips, np.ndarray):
            return torch.from_numpy(analysis(clips, counts, hop)).add_(POWER_FLOOR).log_(), counts
        window = beside(clips, analysis.window)
        frames = pad(clips, (len(window) // 2, len(window))).unfold(1, len(window), hop)[:, : counts.max(initial=0)]
        power = torch.view_as_real(torch.fft.rfft(frames * window, analysis.size)).square().sum(3)
        return (power @ beside(clips, analysis.filters) + POWER_FLOOR).log(), counts


class Standardize(Transform):
    """Gives each bin of the features zero mean and unit variance, in evaluation too.

    Args:
        mean, std: Fixed statistics, one number per bin. Without them, each clip is measured over its own frames.
        mode: "full", or "mean" to leave the variance as it is.
        **common: As for every `Transform`, but `p` must be 1.

    Example:
        >>> import torch
        >>> from ablate.augment import Standardize
        >>> Standardize(mean=[1, 10], std=[1, 5])(torch.tensor([[2.0, 0.0]])).tolist()
        [[1.0, -2.0]]
    """

    domain = "features"
    stage = Stage.STANDARDIZE
    preprocessing = True

    def __init__(
        self,
        mean: Sequence[float] | Any = None,
        std: Sequence[float] | Any = None,
        mode: str = "full",
        **common: Unpack[Common],
    ) -> None:
        super().__init__(**common)
        if (mean is None) != (std is None):
            raise InputError("Standardize takes both mean and std, or neither")
        self.mean, self.std = _statistic("mean", mean), _statistic("std", std)
        self.mode = one_of("mode", mode, ("full", "mean"))
        if self.mean is None or self.std is None:
            return
        if len(self.mean) != len(self.std) or not np.isfinite(self.mean + self.std).all() or min(self.std) <= 0:
            raise InputError("mean and std must hold one finite number per bin each, and std must be positive")

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        data = batch.data
        if self.mean is not None:
            if len(self.mean) not in (1, data.shape[2]):
                raise InputError(f"the statistics are for {len(self.mean)} bins, the features have {data.shape[2]}")
            mean, std = beside(data, np.array([self.mean, self.std], dtype=np.float64))
            return batch.replace(data=data - mean if self.mode == "mean" else (data - mean).div_(std))
        # Measured from the first frame, a constant bin is exactly zero, not rounding error to be scaled up.
        valid, frames = batch.valid().to(data.dtype), batch.column(np.maximum(batch.sizes, 1))
        of_clip = functools.partial(batch.tracks.pooled, reduce=torch.mean)  # or its channels would lose their levels
        centred = (data - of_clip(data[:, :1])).mul_(valid)
        centred = (centred - of_clip(centred.sum(dim=1, keepdim=True)) / frames).mul_(valid)
        if self.mode == "mean":
            return batch.replace(data=centred)
        variance = of_clip((centred * centred).sum(dim=1, keepdim=True)) / frames
        return batch.replace(data=centred * (variance + 1e-5).rsqrt())


def import_torchaudio() -> ModuleType:
    try:
        import torchaudio
    except (ImportError, OSError) as error:
        raise MissingModuleError(
            f"torchaudio does not import beside torch {torch.__version__} ({' '.join(str(error).split())}): "
            "install both from the same index, with `pip install --force-reinstall torch torchaudio`"
        ) from error
    return torchaudio


def _setting(name: str) -> str:
    return f"{name} (features.{name} in a study)"


def _statistic(name: str, given: Any) -> list[float] | None:
    if given is None:
        return None
    check_size(given, name)
    complaint = f"{name} must be a list of numbers, one per bin, not {brief(given)}"
    try:
        values = np.ravel(given)
    except ValueError as error:  # rows of unequal length
        raise InputError(complaint) from error
    if values.dtype.kind not in "iuf":
        raise InputTypeError(complaint)
    if not len(values):
        raise InputError(complaint)
    return values.tolist()


@functools.lru_cache(maxsize=16)
def _analysis(rate: float, top_hz: float, bins: int, window_size: int) -> Any:
    # The FFT is long enough for the narrowest filter, the first, to hold one of its frequencies.
    narrowest_hz = 700 * ((1 + top_hz / 700) ** (2 / (bins + 1)) - 1)
    fft_size = 2 ** math.ceil(math.log2(max(window_size, 1.01 * rate / narrowest_hz)))
    with torch.device("cpu"):
        filters = import_torchaudio().functional.melscale_fbanks(fft_size // 2 + 1, 0, top_hz, bins, round(rate))
        return compiled("fourier").MelPower(torch.hann_window(window_size).float().numpy(), filters.float().numpy())
