import numpy as np
import pytest
import torch
import torchaudio

from ablate.augment import Batch, Dither, KaldiFbank


def test_each_clip_of_a_batch_gets_torchaudios_kaldi_features_at_16_bit_scale():
    batch = Batch(0.1 * torch.randn(4, 5001, generator=torch.Generator().manual_seed(0)), 16000, [5001, 399, 400, 2000])
    out = KaldiFbank()(batch)
    assert out.lengths.tolist() == [29, 0, 1, 11]
    for row in (0, 2, 3):
        expected = torchaudio.compliance.kaldi.fbank(32768 * batch.select([row]).data, num_mel_bins=80)
        torch.testing.assert_close(out.select([row]).data[0], expected, atol=1e-3, rtol=0)


def test_dither_is_measured_in_16_bit_steps():
    assert 32768 * Dither(2, seed=0)(np.zeros(20_000), sample_rate=16000).std() == pytest.approx(2, rel=0.02)
