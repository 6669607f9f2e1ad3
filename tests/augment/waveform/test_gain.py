import numpy as np
import pytest

from ablate.augment import Batch, Gain
from tests.augment.tones import RATE, decibels, hiss, rms, tone


def test_the_default_is_a_gain_of_its_own_between_07_and_14_times_for_each_clip():
    clips = hiss(300, 50)
    out = Gain(seed=0)(Batch(clips, RATE))
    ratios = rms(out.data) / rms(clips)
    assert 0.7 <= ratios.min() < 0.72
    assert 1.37 < ratios.max() <= 1.4
    np.testing.assert_allclose(decibels(ratios), out.draws["gain"]["gain_db"], atol=1e-4)


@pytest.mark.parametrize("sign", [1, -1])
def test_it_stops_at_full_scale_and_records_the_gain_it_reached(sign):
    clips = sign * np.abs(tone(440)) * np.linspace(0.6, 2, 50, dtype=np.float32)[:, None]
    out = Gain(12)(Batch(clips, RATE))
    peaks = out.data.abs().amax(dim=1).numpy()
    assert ((peaks > 0.9999) & (peaks <= 1)).all()
    np.testing.assert_allclose(decibels(rms(out.data) / rms(clips)), out.draws["gain"]["gain_db"], atol=1e-4)


def test_a_clip_past_full_scale_gets_no_louder_but_can_get_quieter():
    clip = tone(440, amplitude=3)
    assert np.array_equal(Gain(6)(clip, RATE), clip)
    assert decibels(rms(Gain(-6)(clip, RATE)) / rms(clip)) == pytest.approx(-6)
