import numpy as np
import pytest
import torch

from ablate.augment import Batch, FilterAugment, LogMel
from ablate.errors import InputError
from tests.augment.tones import RATE, hiss


def curves(**arguments):
    out = FilterAugment(db_per_unit=1, seed=0, **arguments)(Batch(torch.zeros(300, 2, 128), 100))
    assert torch.equal(out.data[:, 0], out.data[:, 1])
    return out.data[:, 0].numpy(), out.draws["filteraugment"]


def test_a_gain_on_log_mel_is_that_gain_on_the_audio():
    clip, log_mel = hiss(RATE), LogMel(RATE)
    np.testing.assert_allclose(FilterAugment(gain_db=20)(log_mel(clip)), log_mel(10 * clip), atol=0.01)


def test_the_step_filter_has_the_drawn_gains_in_bands_of_six_bins_or_more():
    gains, drawn = curves(shape="step", bands=(2, 4))
    assert np.bincount(drawn["bands"]) == pytest.approx([0, 0, 100, 100, 100], abs=25)
    for curve, bands, wanted in zip(gains, drawn["bands"], drawn["gain_db"], strict=True):
        starts = np.flatnonzero(np.diff(curve, prepend=np.inf))
        np.testing.assert_allclose(curve[starts], wanted[:bands], rtol=1e-6)
        assert np.diff(starts, append=128).min() >= 6


def test_the_linear_filter_joins_the_drawn_gains_by_straight_lines():
    gains, drawn = curves()
    assert set(drawn["bands"]) == {3, 4, 5} and 5.5 < np.abs(gains).max() <= 6
    for curve, bands, edges, wanted in zip(gains, drawn["bands"], drawn["edges"], drawn["gain_db"], strict=True):
        lines = np.interp(np.arange(0.5, 128), edges[: bands + 1] * 128, wanted[: bands + 1])
        np.testing.assert_allclose(curve, lines, atol=1e-5)
        assert (edges[0], edges[bands]) == (0, 1)


def test_a_fraction_of_a_band_is_refused():
    with pytest.raises(InputError, match="whole numbers"):
        FilterAugment(bands=(2, 3.5))
