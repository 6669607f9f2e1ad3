import numpy as np
import pytest
import torch

from ablate.augment import FreqWarp, LogMel
from tests.augment.tones import hiss, tone


@pytest.mark.parametrize("rate", [8000, 16000])
@pytest.mark.parametrize("factor", [0.8, 1.2])
@pytest.mark.parametrize("hertz", [500, 1800])
def test_a_tone_moves_to_the_bin_of_its_scaled_frequency(hertz, factor, rate):
    def place(features):
        return np.average(np.arange(80), weights=np.exp(features[50]))

    log_mel = LogMel(rate)
    warped = FreqWarp(factor, top_hz=rate / 2)(log_mel(tone(hertz, rate=rate)))
    assert place(warped) == pytest.approx(place(log_mel(tone(hertz * factor, rate=rate))), abs=0.3)


@pytest.mark.parametrize("factor", [0.5, 0.9, 1.1, 2])
def test_the_bins_keep_their_order_and_the_top_stays_in_place(factor):
    origins = FreqWarp(factor)(torch.arange(80.0)[None])[0]
    assert (origins.diff() >= 0).all() and origins[-1] == pytest.approx(79, abs=1)


def test_a_factor_of_one_changes_nothing():
    np.testing.assert_allclose(FreqWarp(1)(hiss(20, 40)), hiss(20, 40), atol=1e-5)
