"""From clips to the model's input. Features that cannot change are computed once in a process, and kept on disk."""

import os
import tempfile
import weakref
from collections.abc import Hashable, Iterator, Mapping
from pathlib import Path

import numpy as np
import torch
from cachetools import LRUCache, cached

from ablate.augment import Batch, Compose, LogMel, Standardize, Transform
from ablate.augment.core.parameters import one_of
from ablate.augment.core.rows import without_data
from ablate.augment.signal.clips import unpadded
from ablate.data import Corpus, Split
from ablate.data.audio.cache import stamp
from ablate.errors import InputError
from ablate.files import work_folder

STATISTICS_CLIPS = 512
CHUNK_SAMPLES = 2**21  # of padded audio at once, where the batch size is ours to choose


def front_end(
    corpus: Corpus, bins: int = 40, window_ms: float = 25, hop_ms: float = 10, normalize: str = "corpus"
) -> list[Transform]:
    """The transforms that turn a corpus's audio into standardised log-mel: the `features` section of the config.

    Args:
        corpus: gives the sample rate and the statistics.
        bins, window_ms, hop_ms: as for `LogMel`.
        normalize: `corpus` uses the statistics of the training split, and `clip` each clip's own.
    """
    try:
        log_mel = LogMel(corpus.sample_rate, bins, window_ms, hop_ms)
    except InputError as error:
        raise InputError(f"features.{error}") from None  # it starts with the argument's name
    if one_of("features.normalize", normalize, ["corpus", "clip"]) == "clip":
        return [log_mel, Standardize()]
    return [log_mel, Standardize(*_statistics(corpus.splits["train"], log_mel))]


@cached(LRUCache(16), key=lambda split, log_mel: (split.fingerprint, repr(log_mel)))
def _statistics(split: Split, log_mel: LogMel) -> tuple[np.ndarray, np.ndarray]:
    sums, frames = np.zeros((2, log_mel.bins)), 0
    for indices in chunks(split, np.random.default_rng(0).permutation(len(split))[:STATISTICS_CLIPS]):
        batch = log_mel(split.batch(indices))
        values = batch.data.flatten(0, -3).numpy().astype(float)  # channels share them, and so keep their levels
        sums += values.sum((0, 1)), np.square(values).sum((0, 1))
        frames += batch.sizes.sum() * batch.channels
    mean, square = sums / frames
    # Bins above the recordings' bandwidth hardly vary, and must not be blown up once noise is added to them.
    return mean.round(3), np.sqrt(np.maximum(square - mean**2, 1)).round(3)


def chunks(split: Split, indices: np.ndarray) -> Iterator[np.ndarray]:
    """The indices, longest clips first, in batches of a bounded size with little padding."""
    rest = indices[np.argsort(-split.lengths[indices], kind="stable")]
    while len(rest):
        count = max(1, CHUNK_SAMPLES // (split.lengths[rest[0]] * split.channels))
        yield rest[:count]
        rest = rest[count:]


class Features:
    """A split's batches after the waveform transforms and the front end."""

    def __init__(self, split: Split, transforms: Compose) -> None:
        self.split = split
        self.waveform, self.front_end = transforms.waveform, transforms.front_end
        if not any(isinstance(leaf, LogMel) for leaf in self.front_end.leaves()):
            raise InputError("the transforms hold no LogMel: put training.front_end(corpus) after the waveform ones")
        steps = [*self.waveform.leaves(), *self.front_end.leaves()]
        self.augments = not all(step.preprocessing for step in steps)
        self.stored = _stored(split, Compose([step for step in steps if step.preprocessing]))

    def clean(self, indices: np.ndarray) -> Batch:
        return self.stored.fill(self.split.batch(indices, audio=False), {})

    def augmented(self, indices: np.ndarray, epoch: int) -> tuple[Batch, dict[int, np.ndarray]]:
        """Return the clips' labels and draws, and by id the frames of those that an augmentation touched."""
        if not self.augments:
            return self.split.batch(indices, epoch, audio=False), {}
        audio = self.waveform(self.split.batch(indices, epoch))
        touched = np.flatnonzero(np.any([drawn["applied"] for drawn in audio.draws.values()], axis=0))
        if not len(touched):
            return without_data([audio]), {}
        fresh = self.front_end(audio if len(touched) == len(audio) else audio.replace(draws={}).select(touched))
        frames = _frames(fresh)
        return without_data([audio]), dict(zip(indices[touched].tolist(), frames, strict=True))


class _Stored:
    """The features of every clip, in a nameless file: it takes no memory, and a killed process leaves nothing."""

    def __init__(self, split: Split, preprocessing: Compose) -> None:
        self.file = tempfile.TemporaryFile(dir=work_folder("cache"))  # noqa: SIM115
        weakref.finalize(self, self.file.close)
        self.starts, self.lengths = np.zeros((2, len(split)), dtype=np.int64)
        for indices in chunks(split, np.arange(len(split))):
            batch = preprocessing(split.batch(indices), train=False)
            for index, frames in zip(indices, _frames(batch), strict=True):
                self.starts[index], self.lengths[index] = self.file.tell(), len(frames)
                self.file.write(frames.data)
        self.file.flush()
        self.channels, self.rate = batch.channels, batch.sample_rate
        self.bins = batch.channels * batch.data.shape[-1]  # as an encoder gets them

    def fill(self, batch: Batch, fresh: Mapping[int, np.ndarray]) -> Batch:
        """`batch` with features for data: the `fresh` ones where its id has some, and the stored ones elsewhere."""
        ids = np.asarray(batch.ids).tolist()
        lengths = np.array([len(fresh[index]) if index in fresh else self.lengths[index] for index in ids])
        data = np.zeros((len(batch), lengths.max(), self.bins), dtype=np.float32)
        for row, index in zip(unpadded(data, lengths), ids, strict=True):
            if index in fresh:
                row[:] = fresh[index]
            else:
                self.file.seek(self.starts[index])
                self.file.readinto(row.data)
        filled = batch.replace(data=torch.from_numpy(data), lengths=torch.from_numpy(lengths), sample_rate=self.rate)
        if self.channels == 1:
            return filled
        return filled.replace(data=filled.data.unflatten(2, (self.channels, -1)).movedim(2, 1), channel_axis=1)


def side_by_side(features: Batch) -> Batch:
    """Return the features as an encoder takes them: a frame holds the bins of one channel after those of another."""
    if not features.channel_axis:
        return features
    return features.replace(data=features.data.movedim(1, 2).flatten(2), channel_axis=None)


def _frames(features: Batch) -> list[np.ndarray]:
    return unpadded(side_by_side(features).data.contiguous().numpy(), features.sizes)


def _identity(split: Split, preprocessing: Compose) -> Hashable:
    """All that stored features depend on. A user's transform may have been defined anew, or its files changed."""
    config, steps = preprocessing.to_config(), list(preprocessing.leaves())
    named = [Path(os.path.expanduser(text)) for text in _texts(config)]  # noqa: PTH111
    files = [*filter(os.path.isfile, named), *(Path(file) for step in steps for file in step.source_files())]
    stamps = [stamp(file.absolute()) for file in files]
    # A forked process would share the file's position, so it keeps a file of its own.
    return split.fingerprint, repr([config, stamps]), tuple(map(type, steps)), os.getpid()


def _texts(config: object) -> Iterator[str]:
    if isinstance(config, str):
        yield config
    elif isinstance(config, dict | list | tuple):
        for value in config.values() if isinstance(config, dict) else config:
            yield from _texts(value)


@cached(LRUCache(16), key=_identity)
def _stored(split: Split, preprocessing: Compose) -> _Stored:
    return _Stored(split, preprocessing)
