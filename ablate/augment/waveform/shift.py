"""A move in time."""

from pathlib import Path
from typing import Any, Unpack

import numpy as np

from ablate.augment.core import strength, words
from ablate.augment.core.batch import Batch, Draws
from ablate.augment.core.parameters import Parameter, number, one_of, parameter
from ablate.augment.core.randomness import Random, RandomForOne
from ablate.augment.core.transform import Common, Stage, Transform
from ablate.augment.signal.background import Background
from ablate.augment.signal.clips import Samples, alike, empty_rows, norms, quick_views, to_tensor
from ablate.augment.signal.sources import Source
from ablate.errors import InputError

SECONDS_LIMITS = (-3600, 3600)


class Shift(Transform):
    """Moves a clip later or earlier within its own length, for sounds that will not be neatly centred.

    Args:
        fraction: The move as a share of the clip's length, later if positive.
        seconds: The move in seconds. If given, it replaces `fraction`.
        fill: What goes into the gap: "zeros"; "ambient" noise, for which targets get zeros; or with "wrap" what left
            the clip at its other end. That keeps the background steady and loses nothing, but reorders a sentence.
        ambient_db: The level of that noise against the clip's RMS.
        source: Recordings of that noise: a file, a folder, a glob pattern or a list of them. Without one it is pink.
        **common: `p`, `seed` and `name`, as for every `Transform`.

    Example:
        >>> import torch
        >>> from ablate.augment import Shift
        >>> Shift(fraction=0.25)(torch.tensor([1.0, 2.0, 3.0, 4.0]), sample_rate=16000).tolist()
        [0.0, 1.0, 2.0, 3.0]
    """

    stage = Stage.SHIFT
    moves_targets = True

    def __init__(
        self,
        fraction: Parameter = (-0.2, 0.2),
        seconds: Parameter | None = None,
        fill: str = "zeros",
        ambient_db: float = -30,
        source: Source | None = None,
        **common: Unpack[Common],
    ) -> None:
        super().__init__(**common)
        self.fraction = parameter("fraction", fraction, -1, 1)
        self.seconds = None if seconds is None else parameter("seconds", seconds, *SECONDS_LIMITS)
        self.fill = one_of("fill", fill, ("zeros", "ambient", "wrap"))
        self.ambient_db = number("ambient_db", ambient_db, -200, 20)
        self.source = source
        if source is not None and fill != "ambient":
            raise InputError("Shift reads its source only to fill the gap with noise: set fill to ambient")
        self._background = Background(source, "pink")
        if fill == "ambient":
            self._shortcut = None  # type: ignore[assignment]

    def draw(self, batch: Batch, random: Random) -> Draws:
        if self.seconds is None:
            wanted = random.sample(self.fraction) * batch.sizes
        else:
            wanted = np.clip(random.sample(self.seconds) * batch.sample_rate, -batch.sizes, batch.sizes)
        samples = np.rint(wanted) + 0.0  # never minus zero
        draws = {"fraction": samples / np.maximum(batch.sizes, 1), "seconds": samples / batch.sample_rate}
        if self.fill == "ambient":
            draws |= self._background.draw(np.abs(samples).astype(np.int64), batch.sample_rate, random)
        return draws

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        sizes = batch.sizes.tolist()
        moves = [round(fraction * size) for fraction, size in zip(draws["fraction"].tolist(), sizes, strict=True)]
        (old,) = quick_views(batch.data)
        new = empty_rows(old, old.shape[1])
        noise = self._noise(batch, old, draws, np.abs(moves)) if self.fill == "ambient" else None
        for row, (move, size) in enumerate(zip(moves, sizes, strict=True)):
            if move >= 0:
                new[row, move:size], gap, lost = old[row, : size - move], slice(move), slice(size - move, size)
            else:
                new[row, : size + move], gap, lost = old[row, -move:size], slice(size + move, size), slice(-move)
            if self.fill == "wrap":
                new[row, gap] = old[row, lost]
            else:
                new[row, gap] = 0 if noise is None else noise[row, : abs(move)]
        return self._with_events_moved(batch.replace(data=to_tensor(new)), moves)

    def _with_events_moved(self, batch: Batch, moves: list[int]) -> Batch:
        moved = batch.move_events(lambda row, time: time + moves[row] / batch.sample_rate)
        if self.fill != "wrap" or moved.events is None:
            return moved
        rounds = (moves - np.sign(moves) * batch.sizes).tolist()
        wrapped = batch.move_events(lambda row, time: time + rounds[row] / batch.sample_rate if moves[row] else -1)
        rows = zip(moved.events, wrapped.events or (), strict=True)
        return moved.replace(events=[sorted([*kept, *back], key=lambda event: event.onset) for kept, back in rows])

    def _shortcut(self, clip: np.ndarray, sample_rate: int, random: RandomForOne) -> np.ndarray:
        size = clip.shape[-1]
        amount, unit = (self.fraction, size) if self.seconds is None else (self.seconds, sample_rate)
        move = max(-size, min(round(random.number(amount) * unit), size))
        if self.fill == "wrap":
            return np.roll(clip, move, axis=-1)
        gap = np.zeros((*clip.shape[:-1], abs(move)), dtype=np.float32)
        return np.concatenate((gap, clip[..., : size - move]) if move >= 0 else (clip[..., -move:], gap), axis=-1)

    def source_files(self) -> list[Path]:
        return self._background.paths()

    def _noise(self, batch: Batch, clips: Samples, draws: Draws, gaps: np.ndarray) -> Samples:
        tracks, rows = batch.tracks, range(len(batch))
        noise = self._background.read(draws, gaps, batch.sample_rate, int(gaps.max()), tracks.channels_of(rows))
        noise[list(filter(tracks.is_target, rows))] = 0
        noise, share = alike(clips, noise), alike(clips, 10 ** (self.ambient_db / 20) * np.sqrt(gaps / batch.sizes))
        ratio = tracks.level(norms(clips, batch.sizes)) / (tracks.level(norms(noise, gaps)) + 1e-20)
        return noise * (ratio * share)[:, None]

    def scaled_arguments(self, factor: float) -> dict[str, Any]:
        if self.seconds is None:
            return {"fraction": strength.times(self.fraction, factor, -1, 1)}
        return {"seconds": strength.times(self.seconds, factor, *SECONDS_LIMITS)}

    def effect_in_words(self) -> str:
        if self.seconds is None:
            move = f"{words.amount(self.fraction, 100, sign='+')}% of the clip"
        else:
            move = f"{words.amount(self.seconds, sign='+')} s"
        if self.fill == "wrap":
            return f"a time shift of {move} that wraps round"
        filling = "silence" if self.fill == "zeros" else f"noise at {self.ambient_db:g} dB"
        return f"a time shift of {move} with {filling} in the gap"
