"""Room impulse responses, measured or synthetic, and convolution with them."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from ablate.augment.cache import remembered
from ablate.augment.sources import Recording


@dataclass(frozen=True)
class SyntheticRoom:
    """A direct path, then Gaussian noise that dies away by 60 dB in `rt60` seconds (Polack's model)."""

    rt60: float
    variant: int

    def read(self, sample_rate: int) -> np.ndarray:
        generator = np.random.default_rng([round(self.rt60 * 1000), self.variant])
        first_reflection, direct_to_tail_db = generator.uniform(0.002, 0.01), generator.uniform(-6, 6)
        time = np.arange(max(round(self.rt60 * sample_rate), 2)) / sample_rate
        taps = generator.standard_normal(len(time)) * 10 ** (-3 * time / self.rt60) * (time >= first_reflection)
        taps[0] = np.linalg.norm(taps) * 10 ** (direct_to_tail_db / 20)
        return taps[:, None]


Room = Recording | SyntheticRoom


def reverberate(clip: Tensor, room: Room, sample_rate: int) -> Tensor:
    """The clip convolved with the room, with the direct path at time zero and the tail cut at the clip's end.

    Clip and response are both cut into blocks (partitioned overlap-save). Short FFTs stay in the processor's cache,
    and a room's spectra serve clips of any length.
    """
    block = 4096 if len(clip) > 20000 else 2048
    start = int(direct_tap(room, sample_rate))
    stop = start + len(clip)
    dry = torch.fft.rfft(pad(clip, (block, start + -stop % block)).unfold(0, 2 * block, block))
    first, *later = _spectra(room, sample_rate, block, clip.device)[: len(dry)].unbind()
    wet = dry * first
    for delay, spectrum in enumerate(later, start=1):
        wet[delay:].addcmul_(dry[:-delay], spectrum)
    return torch.fft.irfft(wet)[:, block:].reshape(-1)[start:stop]


@remembered
def direct_tap(room: Room, sample_rate: int) -> np.intp:
    """The strongest tap, or -1 if the response is silent."""
    taps = _response(room, sample_rate)
    return taps.argmax() if taps.any() else np.intp(-1)


@remembered
def _response(room: Room, sample_rate: int) -> np.ndarray:
    """The first channel, since averaging microphones would cancel some frequencies. Unit energy, or all zeros."""
    taps = room.read(sample_rate)[:, 0].astype(np.float64)
    # A response recorded upside down would cancel the dry sound that it is mixed with.
    polarity = np.sign(taps[np.abs(taps).argmax()])
    return (taps * polarity / max(float(np.linalg.norm(taps)), 1e-30)).astype(np.float32)


@remembered
def _spectra(room: Room, sample_rate: int, block: int, device: torch.device) -> Tensor:
    taps = torch.from_numpy(_response(room, sample_rate))
    return torch.fft.rfft(pad(taps, (0, -len(taps) % block)).view(-1, block), 2 * block).to(device, non_blocking=True)
