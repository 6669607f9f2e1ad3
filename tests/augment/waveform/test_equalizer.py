import numpy as np
import pytest
import torch

from ablate.augment import Batch, Equalizer
from tests.augment.tones import decibels, response


@pytest.mark.parametrize("rate", [8000, 44100])
def test_the_response_passes_smoothly_through_the_drawn_gains_without_delay(rate):
    drawn = {}

    def equalize(clip, rate):
        out = Equalizer(seed=1)(Batch(torch.from_numpy(clip)[None], rate))
        drawn.update(out.draws["equalizer"])
        return out.data[0].numpy()

    at, gains = response(equalize, rate)
    measured, wanted = decibels(gains.real), drawn["gain_db"][0]
    centres = np.geomspace(700, 700 + rate / 2, 8) - 700  # evenly spaced in mels
    np.testing.assert_allclose(np.interp(centres, at, measured), wanted, atol=0.1)
    assert wanted.min() - 0.1 < measured.min() < measured.max() < wanted.max() + 0.1
    assert np.ptp(wanted) > 6 and np.abs(np.diff(measured)).max() < 0.2
    assert np.abs(gains.imag).max() < 1e-4
