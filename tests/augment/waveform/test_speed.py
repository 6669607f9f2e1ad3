import numpy as np
import pytest
import torch
import torchaudio

from ablate.augment import Batch, Choice, Event, Speed, pad
from tests.augment.tones import RATE, burst, decibels, frequency, hiss, rms, sounding_span, tone

INTERIOR = slice(200, -200)  # the filter rings where a clip starts and stops abruptly


@pytest.mark.parametrize(("factor", "samples", "hertz"), [(1.1, 14545, 1100), (0.9, 17778, 900)])
def test_a_factor_above_one_is_shorter_and_higher(factor, samples, hertz):
    out = Speed(factor)(tone(1000), RATE)
    assert len(out) == samples
    assert frequency(out) == pytest.approx(hertz, abs=0.1)


@pytest.mark.parametrize("factor", [0.25, 0.5, 0.9, 0.9371, 0.999, 1.001, 1.0613, 1.1, 1.77, 4])
def test_a_tone_becomes_the_tone_of_the_recorded_factor_with_no_delay(factor):
    hertz = np.array([0.01, 0.3, 0.6, 0.83]) * RATE / 2 / max(factor, 1)
    out = Speed(factor)(Batch(np.stack([tone(each) for each in hertz]), RATE))
    achieved = out.draws["speed"]["factor"][0]
    assert achieved == pytest.approx(factor, abs=1 / 1600)
    for clip, each in zip(out.data.numpy(), hertz, strict=True):
        error = clip - tone(each * achieved, len(clip) / RATE)
        assert decibels(rms(error[INTERIOR]) / rms(clip)) < -58


@pytest.mark.parametrize("factor", [1.0025, 1.05, 1.1, 1.26, 2, 4])
def test_what_would_rise_past_the_nyquist_frequency_leaves_no_alias_above_minus_60_db(factor):
    clips = np.stack([tone(hertz, 0.25) for hertz in np.linspace(RATE / 2 / factor, 7999, 60)])
    assert decibels(rms(Speed(factor)(clips, RATE)[:, INTERIOR]) / rms(tone(1000))).max() < -60


@pytest.mark.parametrize("factor", [0.25, 0.5, 0.9, 0.9371])
def test_slowing_down_leaves_no_image_above_minus_60_db(factor):
    clips = np.stack([tone(hertz, 0.25) for hertz in np.linspace(1000, 7950, 60)])
    out = Speed(factor)(clips, RATE)[:, INTERIOR]
    spectra = np.abs(np.fft.rfft(out * np.blackman(out.shape[1]))) / (0.25 * np.blackman(out.shape[1]).sum())
    assert decibels(spectra[:, np.fft.rfftfreq(out.shape[1]) > factor / 2].max()) < -60


@pytest.mark.parametrize("factor", [0.9, 1.1])
def test_it_agrees_with_torchaudio(factor):
    clip = torch.from_numpy(sum(tone(hertz, amplitude=0.1) for hertz in (97, 440, 1234, 2900, 4100)))
    theirs = torchaudio.functional.resample(
        clip, round(RATE * factor), RATE, 64, resampling_method="sinc_interp_kaiser"
    )
    ours = Speed(factor)(clip, RATE)
    torch.testing.assert_close(ours[INTERIOR], theirs[: len(ours)][INTERIOR], atol=5e-4, rtol=0)


def test_lengths_follow_and_nothing_is_cut_off():
    data, lengths = pad([tone(440, 0.5), tone(440)])
    out = Speed(0.8)(Batch(data, RATE, lengths))
    assert out.lengths.tolist() == [10000, 20000]
    assert out.time_stretch_ratio.tolist() == [1.25, 1.25]
    assert out.data[0, 9950:10000].abs().max() == pytest.approx(0.5, abs=0.01)
    assert out.data[1, -50:].abs().max() == pytest.approx(0.5, abs=0.01)


def test_an_event_moves_with_its_sound():
    out = Speed(1.25)(Batch(burst(700, 1, 2, seconds=3)[None], RATE, events=[[Event("dog", 1.0, 2.0)]]))
    assert out.events == [[Event("dog", 0.8, 1.6)]]
    assert sounding_span(out.data[0].numpy()) == pytest.approx([0.8, 1.6], abs=0.001)


def test_kaldis_speeds_are_exact_and_the_middle_one_changes_nothing():
    clips = hiss(30, 900)
    out = Speed(Choice(0.9, 1.0, 1.1), seed=0)(Batch(clips, RATE))
    factors = out.draws["speed"]["factor"]
    assert set(factors) == {0.9, 1.0, 1.1}
    assert np.array_equal(out.data[factors == 1, :900], clips[factors == 1])


def test_factors_across_the_whole_range_stay_within_the_clip_and_agree_with_the_path_that_passes_gradients():
    clip = torch.from_numpy(hiss(1700))
    for factor in [*np.arange(200, 226) / 800, *np.geomspace(0.3, 4, 30)]:
        tracked = clip.clone().requires_grad_()
        out = Speed(factor)(tracked, RATE)
        torch.testing.assert_close(out, Speed(factor)(clip, RATE))
        out.sum().backward()
        assert tracked.grad.sum() == pytest.approx(len(out), rel=0.02)
