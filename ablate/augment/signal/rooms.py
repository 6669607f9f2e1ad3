"""Room impulse responses, measured or synthetic, and convolution with them."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ablate.augment.core.batch import beside
from ablate.augment.core.tracks import ONLY_CHANNEL, Channel, Tracks
from ablate.augment.signal.cache import remembered
from ablate.augment.signal.clips import joint_norm, norms, unpadded
from ablate.augment.signal.kernels import compiled
from ablate.augment.signal.sources import Recording

# A response starts where it first comes within 20 dB of its peak, and that arrival has peaked 2 ms later.
ONSET_LEVEL = 0.1
ARRIVAL_SECONDS = 0.002


class SyntheticRoom(NamedTuple):
    """A direct path, then Gaussian noise that dies away by 60 dB in `rt60` seconds (Polack's model)."""

    rt60: float
    variant: int

    def read(self, sample_rate: int) -> np.ndarray:
        generator = np.random.default_rng([round(self.rt60 * 1000), self.variant])
        first_reflection, direct_to_tail_db = generator.uniform(0.002, 0.01), generator.uniform(-6, 6)
        time = np.arange(max(round(self.rt60 * sample_rate), 2)) / sample_rate
        taps = generator.standard_normal(len(time)) * np.exp(time * (-math.log(1000) / self.rt60))
        taps[: np.searchsorted(time, first_reflection)] = 0
        taps[0] = np.linalg.norm(taps) * 10 ** (direct_to_tail_db / 20)
        return taps[:, None]


Room = Recording | SyntheticRoom


class Response(NamedTuple):
    taps: np.ndarray  # of unit energy in the mean of a room's microphones, or all zeros
    direct: int  # where the first arrival peaks, or -1 if it is silent

    @property
    def nbytes(self) -> int:
        return self.taps.nbytes

    def within(self, reach: int) -> "Response":
        """The part that a clip of so many samples hears."""
        first = max(self.direct - reach + 1, 0)
        return Response(self.taps[first : self.direct + reach], self.direct - first)


def reverberate(clips: list[np.ndarray], responses: list[Response], wet: list[float], tracks: Tracks) -> Iterator[Any]:
    """Each clip in its room and at its old level, with the direct path at time zero and the tail cut at its end."""
    convolve = compiled("fourier").reverberate
    for dry, rooms, share in zip(
        tracks.by_example(clips), tracks.by_example(responses), wet[:: tracks.rows], strict=True
    ):
        heard = [convolve(clip, *room.within(len(clip)), share) for clip, room in zip(dry, rooms, strict=True)]
        gain = joint_norm(dry[: tracks.channels]) / (joint_norm(heard[: tracks.channels]) + 1e-20)
        yield from (np.multiply(row, gain, out=row) for row in heard)


def reverberate_tensors(clips: list[Tensor], responses: list[Response], wet: list[float], tracks: Tracks) -> list[Any]:
    """The same in torch's operations, which stay on the device and pass gradients."""
    dry, sizes = pad_sequence(clips, batch_first=True), np.array([len(clip) for clip in clips])
    responses = [response.within(dry.shape[1]) for response in responses]
    size = 2 ** (dry.shape[1] + max(len(taps) for taps, _ in responses)).bit_length()
    rolled = np.stack([np.roll(np.pad(taps, (0, size - len(taps))), -direct) for taps, direct in responses])
    heard = torch.fft.irfft(torch.fft.rfft(dry, size) * torch.fft.rfft(beside(dry, rolled)))[:, : dry.shape[1]]
    heard = dry.lerp(heard, beside(dry, np.array(wet)[:, None])) * beside(dry, np.arange(dry.shape[1]) < sizes[:, None])
    gain = tracks.level(norms(dry, sizes)) / (tracks.level(norms(heard, sizes)) + 1e-20)
    return unpadded(heard * gain[:, None], sizes)


def _first_arrival(taps: np.ndarray, sample_rate: int) -> np.intp:
    """Not the strongest tap, which far from the source is often an echo."""
    levels = np.abs(taps)
    onset = (levels >= ONSET_LEVEL * levels.max()).argmax()
    return onset + levels[onset : onset + math.ceil(ARRIVAL_SECONDS * sample_rate)].argmax()


@remembered
def response_of(room: Room, sample_rate: int, channel: Channel) -> Response:
    """The channel's own if the room has as many, or else the first: averaging microphones cancels some frequencies.

    Its microphones share one time zero, one gain and one sign, so that the delays and levels between them are kept.
    """
    microphones = room.read(sample_rate).T.astype(np.float64)
    if len(microphones) != channel.of:
        microphones, channel = microphones[:1], ONLY_CHANNEL
    arrivals = [(int(_first_arrival(taps, sample_rate)), row) for row, taps in enumerate(microphones) if taps.any()]
    direct, nearest = min(arrivals, default=(-1, 0))
    # A response recorded upside down would cancel the dry sound that it is mixed with.
    scale = np.sign(microphones[nearest, direct]) / max(np.linalg.norm(microphones) / channel.of**0.5, 1e-30)
    return Response((microphones[channel.number] * scale).astype(np.float32), direct)
