"""Reverberation."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from ablate.augment.core import strength, words
from ablate.augment.core.batch import Batch, Draws
from ablate.augment.core.parameters import Parameter, flag, parameter
from ablate.augment.core.randomness import Random
from ablate.augment.core.tracks import ONLY_CHANNEL, Channel, Tracks
from ablate.augment.core.transform import Common, Stage
from ablate.augment.signal.clips import Samples
from ablate.augment.signal.kernels import compiled
from ablate.augment.signal.rooms import Response, SyntheticRoom, response_of, reverberate, reverberate_tensors
from ablate.augment.signal.sources import BLOCK_SECONDS, Recordings, Source
from ablate.augment.waveform.clipwise import ClipWise

# Synthetic rooms are a finite set, so that they can be kept: this many for each 10 ms of rt60.
VARIANTS = 8
RT60_LIMITS = (0.02, BLOCK_SECONDS)


class Reverb(ClipWise):
    """Plays a clip in a room, for a model that will listen from a distance.

    The room's first arrival is put at time zero, so a sound starts when its label says, even where an echo is louder.
    The clip keeps its length and its RMS. A response with as many channels as the audio is used channel by channel.
    With any other, every channel gets the same one.

    Args:
        source: Measured impulse responses: a file, a folder, a glob pattern or a list of them.
        wet: The room's share of the mix, from 0 to 1. The rest is the dry clip.
        rt60: The seconds in which the synthetic room that is used without a source dies away by 60 dB.
        moves_targets: Puts a Batch's targets in the room too. By default they stay dry, to learn dereverberation.
        **common: `p`, `seed` and `name`, as for every `Transform`.

    Example:
        >>> import torch
        >>> from ablate.augment import Reverb
        >>> click = torch.cat([torch.ones(1), torch.zeros(7999)])
        >>> echoing = Reverb(rt60=0.5, seed=0)(click, sample_rate=8000)
        >>> len(echoing), bool(echoing[800:].norm() > 0.05)
        (8000, True)
    """

    stage = Stage.REVERB

    def __init__(
        self,
        source: Source | None = None,
        wet: Parameter = 1.0,
        rt60: Parameter = (0.2, 0.8),
        moves_targets: bool = False,
        **common: Unpack[Common],
    ) -> None:
        super().__init__(**common)
        self.source = source
        self.wet = parameter("wet", wet, 0, 1)
        self.rt60 = parameter("rt60", rt60, *RT60_LIMITS)
        self.moves_targets = flag("moves_targets", moves_targets)
        self._recordings = None if source is None else Recordings(source)
        compiled("fourier")

    def draw(self, batch: Batch, random: Random) -> Draws:
        wet = random.sample(self.wet)
        if not self._recordings:
            return {"wet": wet, "rt60": random.sample(self.rt60).round(2), "room": random.integers(0, VARIANTS)}
        names = self._recordings.pick(random.uniform())
        rate, first = round(batch.sample_rate), Channel(0, batch.channels)
        audible = [response_of(self._recordings[name], rate, first).direct >= 0 for name in names]
        return {"wet": wet, "source": np.array(names, dtype=str), "applied": np.array(audible, dtype=bool)}

    def _changed(self, clips: list[Samples], outs: list[Samples], draws: Draws, batch: Batch) -> Iterable[Samples]:
        hear = reverberate if isinstance(clips[0], np.ndarray) else reverberate_tensors
        return hear(
            clips, self._responses(draws, round(batch.sample_rate), batch.tracks), draws["wet"].tolist(), batch.tracks
        )

    def source_files(self) -> list[Path]:
        return self._recordings.paths() if self._recordings else []

    def _responses(self, draws: Draws, rate: int, tracks: Tracks) -> list[Response]:
        if recordings := self._recordings:
            names = enumerate(draws["source"].tolist())
            return [response_of(recordings[name], rate, tracks.channel_of(row)) for row, name in names]
        rooms = map(SyntheticRoom, draws["rt60"].tolist(), draws["room"].tolist())
        return [response_of(room, rate, ONLY_CHANNEL) for room in rooms]

    def scaled_arguments(self, factor: float) -> dict[str, Any]:
        if self.source is None:
            return {"rt60": strength.times(self.rt60, factor, *RT60_LIMITS)}
        return {"wet": strength.times(self.wet, factor, 0, 1)}

    def effect_in_words(self) -> str:
        synthetic = f"synthetic rooms with an RT60 of {words.amount(self.rt60)} s"
        return f"{synthetic if self.source is None else 'recorded rooms'}, {words.amount(self.wet, 100)}% wet"
