import sys

import numpy as np
import pytest
import torch
import torchaudio

from ablate.augment import Batch, Event, LogMel, Normalize, Standardize


def noise(*shape):
    return 0.1 * torch.randn(shape, generator=torch.Generator().manual_seed(0))


@pytest.mark.parametrize(("rate", "bins", "fft_size"), [(16000, 80, 512), (8000, 40, 256), (44100, 64, 2048)])
def test_log_mel_agrees_with_torchaudio_for_each_clip_of_a_padded_batch(rate, bins, fft_size):
    reference = torchaudio.transforms.MelSpectrogram(
        rate, fft_size, round(0.025 * rate), rate // 100, n_mels=bins, pad_mode="constant"
    )
    batch = Batch(noise(3, 2 * rate), rate, [2 * rate, rate // 3, 70])
    out = LogMel(rate, bins)(batch)
    for clip, size, features, frames in zip(batch.data, batch.sizes, out.data, out.sizes, strict=True):
        torch.testing.assert_close(features[:frames], (reference(clip[:size]).T + 1e-6).log(), atol=1e-3, rtol=0)


def test_after_log_mel_the_rate_and_lengths_count_frames_and_events_keep_their_seconds():
    out = LogMel()(Batch(noise(2, 16000), 16000, [16000, 8000], events=[[Event("dog", 0.2, 0.7)], []]))
    assert (out.sample_rate, out.lengths.tolist(), out.data.shape) == (100, [101, 51], (2, 101, 80))
    assert out.events == [[Event("dog", 0.2, 0.7)], []]


def test_no_mel_bin_is_left_empty_by_a_short_window():
    assert LogMel(8000, 128)(noise(8000)).std(dim=0).min() > 0.1


def test_log_mel_passes_gradients_after_use_in_inference_mode():
    log_mel, clip = LogMel(12000, 20), noise(1000).requires_grad_()
    with torch.inference_mode():
        log_mel(noise(1000))
    log_mel(clip).sum().backward()
    assert clip.grad.abs().min() > 0


def test_a_torchaudio_that_does_not_import_gets_one_clear_line(monkeypatch):
    monkeypatch.setitem(sys.modules, "torchaudio", None)
    with pytest.raises(ImportError, match=r"^torchaudio does not import beside torch .*same index"):
        LogMel()


def test_normalize_measures_only_the_valid_samples_and_leaves_silence_alone():
    batch = Batch(noise(3, 1000) * torch.tensor([[1.0], [0.01], [0.0]]), 8000, [1000, 100, 1000])
    by_peak, by_rms = Normalize(level_db=-6)(batch).data, Normalize("rms")(batch).data
    for row, size in enumerate([1000, 100]):
        assert by_peak[row, :size].abs().max() == pytest.approx(0.5012, abs=1e-4)
        assert by_rms[row, :size].square().mean().sqrt() == pytest.approx(0.1, abs=1e-5)
    assert not by_peak[2].any()
    assert not by_rms[2].any()


def test_standardize_uses_each_clips_own_frames_and_leaves_a_constant_bin_at_zero():
    features = 30 * noise(2, 200, 4) - 9
    features[:, :, 3] = -13.8
    short = Standardize()(Batch(features, 100, [200, 50])).data[1, :50]
    torch.testing.assert_close(short.mean(dim=0), torch.zeros(4), atol=1e-5, rtol=0)
    torch.testing.assert_close(short.std(dim=0, correction=0), torch.tensor([1.0, 1, 1, 0]))


def test_standardize_applies_fixed_statistics_for_as_many_bins():
    assert Standardize([1, 2], [2, 4])(np.full((1, 2), 5.0)).tolist() == [[2, 0.75]]
    with pytest.raises(ValueError, match="statistics are for 2 bins, the features have 3"):
        Standardize([1, 2], [2, 4])(np.ones((1, 3)))
    with pytest.raises(ValueError, match="std must be positive"):
        Standardize([1, 2], [2, 0])
