"""Additive noise."""

import math
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from ablate.augment.core import strength, words
from ablate.augment.core.batch import Batch, Draws, beside, host_array
from ablate.augment.core.config import is_switched_off
from ablate.augment.core.parameters import Parameter, brief, one_of, parameter
from ablate.augment.core.randomness import Random
from ablate.augment.core.transform import Common, Invocation, Stage, Transform
from ablate.augment.signal.background import Background
from ablate.augment.signal.clips import Samples, joint_norm, norms, padded, sounding, unpadded
from ablate.augment.signal.sources import Source
from ablate.augment.signal.synthetic import COLORS
from ablate.augment.waveform.clipwise import ClipWise
from ablate.errors import InputError, InputTypeError

SNR_LIMITS = (-100, 200)
LEVEL_LIMITS = (-200, 0)


class Noise(ClipWise):
    """Adds noise at a signal-to-noise ratio, for a model that will listen in noisy places.

    The ratio compares RMS over the clip's channels and valid samples. Silence has no ratio, so where the clip or the
    stretch of noise is all zeros, the clip is left alone and recorded as not applied.

    Synthetic noise is independent in each channel. A recording with as many channels as the audio is used channel by
    channel. Any other is mixed down, and every channel gets the same.

    Args:
        snr_db: The ratio in decibels: a number, a (low, high) range or a Choice. Lower is noisier.
        source: Recordings of noise: a file, a folder, a glob pattern or a list of them.
        color: The synthetic noise that is used without a source: "white", "pink", or "varied", which is more like
            real noise: about once a second it takes a new spectrum, and is steady, swells or comes in bursts.
        level_db: The noise's own RMS in dBFS. If given, it replaces `snr_db`, and silent clips get noise too.
        transform: Changes the noise before its level is set. Noise that comes out shorter is looped.
        **common: `p`, `seed` and `name`, as for every `Transform`.

    Example:
        >>> import torch
        >>> from ablate.augment import Noise
        >>> clip = torch.sin(torch.arange(8000) / 5)
        >>> noise = Noise(snr_db=20)(clip, sample_rate=8000) - clip
        >>> round((clip.norm() / noise.norm()).item())
        10
    """

    stage = Stage.NOISE
    moves_targets = False

    def __init__(
        self,
        snr_db: Parameter = (10, 25),
        source: Source | None = None,
        color: str = "white",
        level_db: Parameter | None = None,
        transform: Transform | None = None,
        **common: Unpack[Common],
    ) -> None:
        super().__init__(**common)
        self.snr_db = parameter("snr_db", snr_db, *SNR_LIMITS)
        self.source = source
        self.color = one_of("color", color, COLORS)
        self.level_db = None if level_db is None else parameter("level_db", level_db, *LEVEL_LIMITS)
        self.needs_full_scale = level_db is not None
        self.transform = None if transform is None or is_switched_off(transform) else _checked(transform)
        self._background = Background(source, color)

    def draw(self, batch: Batch, random: Random) -> Draws:
        is_relative = self.level_db is None
        decibels = random.sample(self.snr_db if self.level_db is None else self.level_db)
        stretch = self._background.draw(batch.sizes, batch.sample_rate, random)
        audible = self._background.audible(stretch, batch.sizes, batch.sample_rate)
        draws = {"snr_db" if is_relative else "level_db": decibels, **stretch}
        if self.transform is not None:
            draws["transform_seed"] = random.seeds()
        return draws | {"applied": audible & sounding(batch) if is_relative else audible}

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        """On a GPU, the whole batch at once."""
        clips, sizes, level = batch.data, batch.sizes, batch.tracks.level
        if host_array(clips) is not None:
            return super().apply(batch, draws)
        noise = beside(clips, padded(self._noises(draws, sizes, batch), len(batch), batch.width))
        reference = level(norms(clips, sizes)) if self.level_db is None else beside(clips, sizes**0.5)
        ratio = (reference / (level(norms(noise, sizes)) + 1e-20))[:, None]
        return batch.replace(data=clips + noise * ratio * batch.column(self._amplitudes(draws)))

    def _changed(self, clips: list[Samples], outs: list[Samples], draws: Draws, batch: Batch) -> Iterable[Samples]:
        noises, count = self._noises(draws, np.array(list(map(len, clips))), batch), batch.tracks.channels
        for first, amplitude in zip(
            range(0, len(clips), count), self._amplitudes(draws)[::count].tolist(), strict=True
        ):
            channels, added = clips[first : first + count], list(islice(noises, count))
            reference = joint_norm(channels) if self.level_db is None else math.sqrt(count * len(channels[0]))
            gain = amplitude * reference / (joint_norm(added) + 1e-20)
            for row, noise in enumerate(added, first):
                clip, out = clips[row], outs[row]
                yield np.add(np.multiply(noise, gain, out=None if out is clip else out), clip, out=out)

    def source_files(self) -> list[Path]:
        return self._background.paths() + ([] if self.transform is None else self.transform.source_files())

    def scaled_arguments(self, factor: float) -> dict[str, Any]:
        if self.level_db is None:
            return {"snr_db": strength.louder(self.snr_db, factor, *SNR_LIMITS)}
        return {"level_db": strength.louder(self.level_db, 1 / factor, *LEVEL_LIMITS)}  # a level rises as a ratio falls

    def effect_in_words(self) -> str:
        level = (
            f"{words.amount(self.snr_db)} dB SNR" if self.level_db is None else f"{words.amount(self.level_db)} dBFS"
        )
        changed = "" if self.transform is None else f" after ({self.transform.in_words()})"
        return f"{self.color if self.source is None else 'recorded'} noise at {level}{changed}"

    def _amplitudes(self, draws: Draws) -> np.ndarray:
        """Return the RMS of each row's noise, as a share of the clip's RMS or of full scale."""
        return 10 ** (draws["snr_db"] / -20 if self.level_db is None else draws["level_db"] / 20)

    def _noises(self, draws: Draws, lengths: np.ndarray, batch: Batch) -> Iterator[np.ndarray]:
        """Return the noise for each row, at any level."""
        count, rate = batch.tracks.channels, batch.sample_rate
        noises = self._background.stretches(draws, lengths, rate, batch.tracks.channels_of(range(len(lengths))))
        if self.transform is None:
            return noises
        data = padded(noises, len(lengths), lengths.max()).reshape(-1, count, lengths.max())
        # The recorded seed alone decides the inner draws, so they replay whatever seed that transform has.
        given = Batch(data, rate, lengths[::count], ids=draws["transform_seed"][::count], epoch=0, channel_axis=1)
        out = self.transform._start(given, Invocation(True, given.data, seed=0))
        changed = unpadded(out.data.flatten(0, 1).numpy(), out.sizes.repeat(count))
        return map(np.resize, changed, lengths.tolist())


def _checked(transform: Any) -> Transform:
    if not isinstance(transform, Transform):
        raise InputTypeError(f"transform must be a Transform (wrap a function in Foreign), not {brief(transform)}")
    if any(leaf.mixes or leaf.domain != "waveform" or leaf.stage == Stage.LOG_MEL for leaf in transform.leaves()):
        raise InputError("transform must turn audio into audio, clip by clip: leave out mixers and features")
    return transform
