import numpy as np
import pytest
from scipy.signal import butter, sosfreqz

from ablate.augment import BandLimit, Batch
from ablate.errors import InputError
from tests.augment.tones import RATE, decibels, hiss, response, rms, tone


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
def test_the_telephone_band_is_flat_inside_and_falls_outside(rate):
    def change(hertz):
        clip = tone(hertz, rate=rate)
        return decibels(rms(BandLimit(low_hz=300, high_hz=3400)(clip, rate)) / rms(clip))

    assert change(1000) == pytest.approx(0, abs=0.01)
    assert change(60) < -35
    assert change(min(7000, 0.49 * rate)) < -24


@pytest.mark.parametrize("order", [1, 4, 8])
@pytest.mark.parametrize(("key", "kind", "hertz"), [("low_hz", "highpass", 300), ("high_hz", "lowpass", 2000)])
def test_one_edge_has_the_magnitude_of_scipys_butterworth_filter_and_no_delay(key, kind, hertz, order):
    at, gains = response(BandLimit(**{key: hertz}, order=order))
    expected = np.abs(sosfreqz(butter(order, hertz, kind, fs=RATE, output="sos"), at, fs=RATE)[1])
    np.testing.assert_allclose(gains, expected, atol=0.03 if order == 1 else 0.002)


def test_long_clips_in_a_batch_come_out_as_they_do_alone():
    clips = [hiss(size, seed=size) for size in (70000, 300, 50001)]
    transform = BandLimit(low_hz=300, high_hz=3400)
    for clip, out in zip(clips, transform(clips, RATE), strict=True):
        np.testing.assert_allclose(out, transform(clip, RATE), atol=1e-6)


def test_an_edge_beyond_the_audio_cuts_nothing():
    assert not BandLimit(high_hz=4000)(Batch(hiss(1, 800), 8000)).draws["bandlimit"]["applied"].any()
    at, gains = response(BandLimit(low_hz=300, high_hz=9000))
    np.testing.assert_allclose(gains[at > 1000], 1, atol=1e-3)


def test_a_band_that_would_keep_nothing_is_refused():
    with pytest.raises(InputError, match="put all of low_hz below high_hz"):
        BandLimit(low_hz=3400, high_hz=300)
    with pytest.raises(InputError, match="ends at 4000 Hz"):
        BandLimit(low_hz=5000)(hiss(800), 8000)


def test_twice_the_strength_narrows_the_band_by_an_octave():
    stronger = BandLimit(low_hz=300, high_hz=3400).at_strength(2)
    assert stronger.effect_in_words() == "frequencies cut below 424 Hz and above 2400 Hz"
