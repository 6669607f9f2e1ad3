"""Short sounds that interrupt."""

from pathlib import Path
from typing import Any, Unpack

import numpy as np

from ablate.augment.core import strength, words
from ablate.augment.core.batch import Batch, Draws, beside
from ablate.augment.core.parameters import Parameter, parameter
from ablate.augment.core.randomness import Random
from ablate.augment.core.transform import Common, Stage, Transform
from ablate.augment.signal.background import Background
from ablate.augment.signal.clips import norms, quick_views, sounding, to_tensor, unpadded
from ablate.augment.signal.sources import Source
from ablate.augment.signal.synthetic import SYNTHETIC_SECONDS
from ablate.augment.waveform.noise import SNR_LIMITS

FADE_SECONDS = 0.005  # so that a cut makes no click
DECAY = 4.6  # a synthetic burst falls by 40 dB, which is this power of e
COLOR = "pink"


class Bursts(Transform):
    """Adds short sounds at random moments, for a model that will hear doors, coughs and clatter.

    Labels stay as they are, so the source must hold none of the sounds that the model is to find. A silent clip, or
    one that drew only silence, is left alone and recorded as not applied.

    Args:
        snr_db: The clip's RMS against that of each burst while it lasts, in decibels: a number, a (low, high) range
            or a Choice. Lower is louder.
        source: Recordings: a file, a folder, a glob pattern or a list. Without them a burst is noise that dies away.
        per_second: How many bursts there are for each second of the clip. Every clip gets at least one.
        seconds: The longest that a burst lasts. A shorter recording is played whole, and a longer one in part.
        **common: `p`, `seed` and `name`, as for every `Transform`.

    Example:
        >>> import torch
        >>> from ablate.augment import Batch, Bursts
        >>> out = Bursts(per_second=0.5, seconds=0.1)(Batch(torch.rand(1, 4 * 8000), sample_rate=8000))
        >>> out.draws["bursts"]["seconds"].tolist()
        [[0.1, 0.1]]
    """

    stage = Stage.BURSTS
    moves_targets = False

    def __init__(
        self,
        snr_db: Parameter = (0, 15),
        source: Source | None = None,
        per_second: Parameter = (0.2, 1.0),
        seconds: Parameter = (0.1, 0.6),
        **common: Unpack[Common],
    ) -> None:
        super().__init__(**common)
        self.snr_db = parameter("snr_db", snr_db, *SNR_LIMITS)
        self.source = source
        self.per_second = parameter("per_second", per_second, 0, 20)
        self.seconds = parameter("seconds", seconds, 0.001, 10)
        self._background = Background(source, COLOR)

    def draw(self, batch: Batch, random: Random) -> Draws:
        """A column for each burst: its `onset` and `seconds` in the clip, and the sample of `source` at its `start`."""
        rate, sizes = batch.sample_rate, batch.sizes[:, None]
        snr_db = random.sample(self.snr_db)
        counts = np.maximum(np.rint(random.sample(self.per_second)[:, None] * sizes / rate), 1)
        columns = int(counts.max(initial=1))
        names, totals = self._sounds(random.uniform(columns), round(rate))
        wanted = np.rint(random.sample(self.seconds, columns) * rate).astype(np.int64)
        lengths = np.minimum(wanted, np.minimum(totals, sizes)) * (np.arange(columns) < counts)
        starts, onsets = (random.integers(0, room - lengths + 1, columns) for room in (totals, sizes))
        stretches = {"source": names.ravel(), "start": starts.ravel()}
        used = self._background.audible(stretches, lengths.ravel(), rate).reshape(lengths.shape)
        return {
            "applied": used.any(axis=1) & sounding(batch),
            "snr_db": snr_db,
            "source": np.where(used, names, ""),
            "start": starts * used,
            "onset": onsets * used / rate,
            "seconds": lengths * used / rate,
        }

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        rate, used = batch.sample_rate, draws["seconds"] > 0
        onsets, lengths = (np.rint(draws[key][used] * rate).astype(np.int64) for key in ("onset", "seconds"))
        stretches = {key: draws[key][used] for key in ("source", "start")}
        rows = used.nonzero()[0]
        sounds = self._background.read(stretches, lengths, rate, lengths.max(), batch.tracks.channels_of(rows))
        fade = np.linspace(0, 1, round(FADE_SECONDS * rate) + 2, dtype=np.float32)[1:-1]
        for sound in unpadded(sounds, lengths):
            if self.source is None:
                sound *= np.exp(np.arange(len(sound), dtype=np.float32) * (-DECAY / len(sound)))
            sound[: len(fade)] *= fade[: len(sound)]
            sound[::-1][: len(fade)] *= fade[: len(sound)]
        loudness = np.zeros(used.shape, dtype=np.float32)
        loudness[used] = norms(sounds, lengths)
        wanted = (10 ** (-draws["snr_db"][rows] / 20) * lengths**0.5).astype(np.float32)
        gains = wanted / (batch.tracks.level(loudness)[used] + 1e-20)
        track = np.zeros(batch.data.shape, dtype=np.float32)
        for row, onset, sound, gain in zip(rows, onsets, unpadded(sounds, lengths), gains.tolist(), strict=True):
            track[row, onset : onset + len(sound)] += sound * gain
        (clips,) = quick_views(batch.data)
        rms = to_tensor(batch.tracks.level(norms(clips, batch.sizes)))[:, None] / batch.column(batch.sizes**0.5)
        return batch.replace(data=beside(batch.data, track).mul_(rms).add_(batch.data))

    def source_files(self) -> list[Path]:
        return self._background.paths()

    def scaled_arguments(self, factor: float) -> dict[str, Any]:
        return {"snr_db": strength.louder(self.snr_db, factor, *SNR_LIMITS)}

    def effect_in_words(self) -> str:
        sounds = "bursts of noise" if self.source is None else "short recorded sounds"
        return f"{words.amount(self.per_second)} {sounds} a second at {words.amount(self.snr_db)} dB SNR"

    def _sounds(self, choices: np.ndarray, rate: int) -> tuple[np.ndarray, np.ndarray]:
        """A sound's name for each number in [0, 1), and its length in samples."""
        if not (recordings := self._background.recordings):
            return np.full(choices.shape, COLOR), np.full(choices.shape, SYNTHETIC_SECONDS * rate)
        names = recordings.pick(choices.ravel())
        totals = np.array([recordings[name].length(rate) for name in names], dtype=np.int64)
        return np.array(names, dtype=str).reshape(choices.shape), totals.reshape(choices.shape)
