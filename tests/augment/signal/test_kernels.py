"""Compiled loops check no index, so they meet every small and awkward size here, beside NumPy in double precision."""

import numpy as np
import pytest
import torch

from ablate.augment import Batch, Compose, LogMel, Noise, Pitch, Reverb, Speed, Transform
from ablate.augment.signal.kernels import compiled
from tests.augment.tones import hiss


def test_reverberate_is_a_convolution_at_any_lengths():
    random = np.random.default_rng(0)
    for seed in range(200):
        size, count = np.rint(np.exp(random.uniform(0, [11, 8]))).astype(int).tolist()
        clip, taps, delay = hiss(size, seed=seed), hiss(count, seed=seed + 1), int(random.integers(count))
        expected = 0.7 * np.convolve(clip.astype(float), taps)[delay : delay + size] + 0.3 * clip
        heard = compiled("fourier").reverberate(clip, taps, delay, 0.7)
        np.testing.assert_allclose(heard, expected, atol=1e-5 * np.linalg.norm(expected) / np.linalg.norm(clip))


@pytest.mark.parametrize("size", [2**bits for bits in range(1, 13)])
def test_mel_power_finds_each_frequency_of_an_fft_of_any_size(size):
    window, rows, hop = hiss(size - size // 4), hiss(2, 3 * size + 5), size // 3 + 1
    counts = np.array([rows.shape[1] // hop + 1, 2])
    found = compiled("fourier").MelPower(window, np.eye(size // 2 + 1, dtype=np.float32))(rows, counts, hop)
    padded = np.pad(rows.astype(float), [(0, 0), (len(window) // 2, len(window))])
    frames = np.lib.stride_tricks.sliding_window_view(padded, len(window), axis=1)[:, ::hop][:, : counts[0]]
    expected = np.abs(np.fft.rfft(frames * window, size)) ** 2
    expected[1, 2:] = 0
    np.testing.assert_allclose(found, expected, atol=1e-5 * expected.max())


@pytest.mark.parametrize(
    "transform",
    [Speed((0.25, 4)), Pitch((-24, 24)), Reverb(wet=(0.2, 1), rt60=(0.02, 0.5)), Noise(), LogMel(8000, 20)],
    ids=lambda transform: transform.name,
)
def test_the_path_that_passes_gradients_gives_the_same(transform):
    sizes = [*range(9), *np.random.default_rng(0).integers(9, 7000, 30).tolist()]
    batch = Batch(hiss(len(sizes), 7000), 8000, sizes, ids=range(len(sizes)), epoch=0)
    plain, tracked = transform(batch), transform(batch.replace(data=batch.data.clone().requires_grad_()))
    assert tracked.data.requires_grad
    torch.testing.assert_close(plain.data, tracked.data, atol=1e-5 if plain.domain == "waveform" else 2e-3, rtol=0)


def test_a_subclass_with_its_own_apply_is_not_passed_over():
    class Muted(Speed):
        def apply(self, batch, draws):
            out = super().apply(batch, draws)
            return out.replace(data=0 * out.data)

    out = Muted(p=0.5, seed=0)(Batch(hiss(8, 900), 8000))
    assert (~out.data.any(1)).tolist() == out.draws["muted"]["applied"].tolist() != [False] * 8


@pytest.mark.parametrize("later", [Noise(), Reverb(), Pitch(p=0.5, seed=0)], ids=lambda transform: transform.name)
def test_what_a_users_transform_keeps_is_never_written_to(later):
    kept = torch.from_numpy(hiss(8, 900))

    class Constant(Transform):
        def apply(self, batch, draws):
            return batch.replace(data=kept)

    Compose([Constant(), later])(hiss(8, 900, seed=1), 8000)
    assert torch.equal(kept, torch.from_numpy(hiss(8, 900)))
