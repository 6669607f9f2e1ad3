import numpy as np
import pytest
import torch
from scipy.signal import correlate, resample_poly

from ablate.augment import Batch, Choice, Codec
from ablate.errors import InputError
from tests.augment.tones import RATE, decibels, hiss, rms, tone

CODECS = ["mulaw", "alaw", "gsm", "mp3", "opus"]


def voice_band(rate):
    """Half a second of noise below 1 kHz."""
    return 0.5 * resample_poly(hiss(1000), rate, 2000).astype(np.float32)


def snr(clip, out):
    return decibels(rms(clip) / rms(out - clip))


@pytest.mark.parametrize("rate", [6000, 8000, 16000, 22050, 44100, 96000])
@pytest.mark.parametrize("codec", CODECS)
def test_the_clip_comes_back_damaged_at_its_length_and_in_its_place(codec, rate):
    clip = voice_band(rate)
    out = Codec(codec=codec, bitrate_kbps=16)(clip, rate)
    assert out.shape == clip.shape
    assert abs(correlate(out, clip).argmax() - len(clip) + 1) / rate < 0.0002
    assert 5 < snr(clip, out) < 70
    assert rms(out[-rate // 200 :]) > 0.5 * rms(clip[-rate // 200 :])


@pytest.mark.parametrize(("codec", "largest"), [("mulaw", 32124), ("alaw", 32256)])
def test_companding_gives_the_levels_of_g711(codec, largest):
    levels = np.unique(Codec(codec=codec)(np.linspace(-1, 1, 2**16, dtype=np.float32), 8000))
    assert len(levels) in (255, 256) and levels[-1] * 32768 == largest


def test_gsm_removes_what_lies_above_4_khz():
    assert rms(Codec(codec="gsm")(tone(6000), RATE)) < 0.01


@pytest.mark.parametrize("codec", ["mp3", "opus"])
def test_a_lower_bit_rate_does_more_damage(codec):
    clip = voice_band(RATE)
    low, high = (snr(clip, Codec(codec=codec, bitrate_kbps=kbps)(clip, RATE)) for kbps in (8, 64))
    assert low + 6 < high


def test_the_record_holds_each_clips_codec_and_the_bit_rate_that_it_had():
    draws = Codec(codec=Choice("gsm", "mp3"), bitrate_kbps=8, seed=0)(Batch(hiss(8, 400), 44100)).draws["codec"]
    assert set(zip(draws["codec"], draws["bitrate_kbps"], strict=True)) == {("gsm", 13), ("mp3", 32)}


@pytest.mark.parametrize("codec", CODECS)
def test_a_clip_past_full_scale_is_not_clipped_and_a_broken_one_is_left_alone(codec):
    loud = 40 * voice_band(RATE)
    assert snr(loud, Codec(codec=codec, bitrate_kbps=32)(loud, RATE)) > 5
    loud[9] = np.nan
    np.testing.assert_array_equal(Codec(codec=codec)(loud, RATE), loud)


def test_gradients_pass_straight_through():
    clip = torch.from_numpy(hiss(800)).requires_grad_()
    Codec(codec="gsm")(clip, RATE).sum().backward()
    assert (clip.grad == 1).all()


@pytest.mark.parametrize("codec", ["aac", "gsm|", [], None, 3])
def test_an_unknown_codec_is_refused_with_the_known_ones(codec):
    with pytest.raises(InputError, match="mulaw, alaw, gsm, mp3, opus"):
        Codec(codec=codec)
