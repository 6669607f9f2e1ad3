"""The waveform transforms work on numpy views where they can. These are the cases in which they cannot."""

from functools import partial

import pytest
import torch

from ablate.augment import Batch, Gain, Noise, Pitch, Reverb, Shift, Speed, Tempo
from tests.augment.tones import RATE, hiss

AMBIENT_SHIFT = partial(Shift, fill="ambient")
every_transform = pytest.mark.parametrize("kind", [Gain, Noise, Pitch, Reverb, Shift, AMBIENT_SHIFT, Speed, Tempo])


def batch_of(data):
    return Batch(data, RATE, ids=range(len(data)), epoch=0)


@every_transform
def test_inside_a_model_under_autocast_it_gives_the_same_audio_and_passes_gradients(kind):
    clips = torch.from_numpy(hiss(5, 6000))
    tracked = clips.clone().requires_grad_()
    with torch.autocast("cpu", torch.bfloat16):
        out = kind(seed=0)(batch_of(tracked)).data
    torch.testing.assert_close(out, kind(seed=0)(batch_of(clips)).data)
    out.square().sum().backward()
    assert tracked.grad.isfinite().all()
    assert tracked.grad.any(dim=1).all()


@every_transform
def test_on_another_device_it_waits_at_most_once_for_a_batch(kind, monkeypatch):
    """The meta device holds no values, so every way of reading them fails but the one that is counted here."""
    waits = []

    def to_host(tensor):
        waits.append(tensor.shape)
        return torch.from_numpy(hiss(*tensor.shape)).abs()

    batch = Batch(torch.empty(12, 6000, device="meta"), RATE, lengths=range(500, 6001, 500))
    monkeypatch.setattr(torch.Tensor, "cpu", to_host)
    out = kind(seed=0, p=0.8)(batch)
    assert out.data.is_meta
    assert sum(drawn["applied"].sum() for drawn in out.draws.values()) > 5
    assert len(waits) <= 1
