"""Room impulse responses, measured or synthetic, and convolution with them."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ablate.augment.core.batch import beside
from ablate.augment.signal.cache import remembered
from ablate.augment.signal.clips import norms, unpadded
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
    taps: np.ndarray  # of unit energy, or all zeros
    direct: int  # where the first arrival peaks, or -1 if it is silent

    @property
    def nbytes(self) -> int:
        return self.taps.nbytes

    def within(self, reach: int) -> "Response":
        """The part that a clip of so many samples hears."""
        first = max(self.direct - reach + 1, 0)
        return Response(self.taps[first : self.direct + reach], self.direct - first)


def reverberate(clip: np.ndarray, room: Room, wet: float, sample_rate: int) -> np.ndarray:
    """The clip in the room and at its old level, with the direct path at time zero and the tail cut at its end."""
    return compiled("fourier").reverberate(clip, *response_of(room, sample_rate).within(len(clip)), wet)


def reverberate_tensors(clips: list[Tensor], rooms: list[Room], wet: list[float], sample_rate: int) -> list[Tensor]:
    """The same in torch's operations, which stay on the device and pass gradients."""
    dry, sizes = pad_sequence(clips, batch_first=True), np.array([len(clip) for clip in clips])
    responses = [response_of(room, sample_rate).within(dry.shape[1]) for room in rooms]
    size = 2 ** (dry.shape[1] + max(len(taps) for taps, _ in responses)).bit_length()
    rolled = np.stack([np.roll(np.pad(taps, (0, size - len(taps))), -direct) for taps, direct in responses])
    heard = torch.fft.irfft(torch.fft.rfft(dry, size) * torch.fft.rfft(beside(dry, rolled)))[:, : dry.shape[1]]
    heard = dry.lerp(heard, beside(dry, np.array(wet)[:, None])) * beside(dry, np.arange(dry.shape[1]) < sizes[:, None])
    return unpadded(heard * (norms(dry, sizes) / (norms(heard, sizes) + 1e-20))[:, None], sizes)


def _first_arrival(taps: np.ndarray, sample_rate: int) -> np.intp:
    """Not the strongest tap, which far from the source is often an echo."""
    levels = np.abs(taps)
    onset = (levels >= ONSET_LEVEL * levels.max()).argmax()
    return onset + levels[onset : onset + math.ceil(ARRIVAL_SECONDS * sample_rate)].argmax()


@remembered
def response_of(room: Room, sample_rate: int) -> Response:
    """The first channel, since averaging microphones would cancel some frequencies."""
    taps = room.read(sample_rate)[:, 0].astype(np.float64)
    direct, norm = int(_first_arrival(taps, sample_rate)), np.linalg.norm(taps)
    # A response recorded upside down would cancel the dry sound that it is mixed with.
    return Response((taps * (np.sign(taps[direct]) / max(norm, 1e-30))).astype(np.float32), direct if norm else -1)
