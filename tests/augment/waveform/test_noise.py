import numpy as np
import pytest
import torch
import torchaudio
from scipy.signal import welch

from ablate.augment import BandLimit, Batch, Compose, Gain, Noise, Speed, pad
from tests.augment.tones import RATE, decibels, frequency, hiss, rms, tone, write


def snr(clean, noisy):
    return decibels(rms(clean) / rms(np.asarray(noisy) - clean))


@pytest.fixture(params=["white", "varied", "recorded"])
def kind(request, tmp_path):
    if request.param != "recorded":
        return {"color": request.param}
    swelling = hiss(3 * RATE) * np.geomspace(0.001, 1, 3 * RATE)  # no stretch has the level of the whole
    return {"source": write(tmp_path / "swell.wav", swelling)}


def test_each_clip_gets_the_snr_that_is_recorded_for_it(kind):
    clips = tone(440, 0.5) * np.geomspace(1e-4, 1, 40, dtype=np.float32)[:, None]
    out = Noise((-5, 40), seed=0, **kind)(Batch(clips, RATE))
    assert np.ptp(out.draws["noise"]["snr_db"]) > 30
    np.testing.assert_allclose(snr(clips, out.data), out.draws["noise"]["snr_db"], atol=0.01)


def test_padding_does_not_count_towards_the_snr(kind):
    short = tone(440, 0.5)
    data, lengths = pad([short, tone(440, 4)])
    padded = Noise(10, **kind)(Batch(data, RATE, lengths)).data[0, : len(short)]
    assert snr(short, padded) == pytest.approx(10, abs=0.01)
    assert snr(short, Noise(10, **kind)(short, RATE)) == pytest.approx(10, abs=0.01)


def test_it_agrees_with_torchaudio(tmp_path):
    clip, noise = torch.from_numpy(tone(440)), torch.from_numpy(hiss(RATE))
    ours = Noise(7, write(tmp_path / "noise.wav", noise.numpy()))(clip, RATE)
    torch.testing.assert_close(ours, torchaudio.functional.add_noise(clip, noise, torch.tensor(7.0)))


@pytest.mark.parametrize(("color", "exponent"), [("white", 0), ("pink", -1)])
def test_the_spectrum_has_the_slope_of_its_color(color, exponent):
    clip = tone(440, 8)
    hertz, power = welch(Noise(0, color=color, seed=0)(clip, RATE) - clip, RATE, nperseg=1024)
    assert np.polyfit(np.log(hertz[4:-1]), np.log(power[4:-1]), 1)[0] == pytest.approx(exponent, abs=0.05)


def test_equal_clips_get_unrelated_noise():
    clips = np.tile(tone(440), (8, 1))
    correlations = np.corrcoef(Noise(0, seed=0)(clips, RATE) - clips)
    assert np.abs(correlations - np.eye(8)).max() < 0.05


def test_a_silent_clip_is_left_alone_and_records_no_snr(kind):
    clips = np.stack([np.zeros(RATE, np.float32), tone(440)])
    out = Noise(10, **kind)(Batch(clips, RATE))
    assert not out.data[0].any()
    assert out.draws["noise"]["applied"].tolist() == [False, True]
    np.testing.assert_array_equal(out.draws["noise"]["snr_db"], [np.nan, 10])


def test_a_silent_stretch_of_noise_changes_nothing_and_records_no_snr(tmp_path):
    write(tmp_path / "silent.wav", np.zeros(RATE))
    write(tmp_path / "late.wav", np.concatenate([np.zeros(RATE), hiss(RATE)]))
    clips = np.tile(tone(440, 0.25), (60, 1))
    out = Noise(10, tmp_path, seed=0)(Batch(clips, RATE))
    draws, data = out.draws["noise"], out.data.numpy()
    applied = draws["applied"]
    assert set(draws["source"][applied]) == {"late.wav"}
    assert np.array_equal(data[~applied], clips[~applied])
    assert np.isnan(draws["snr_db"][~applied]).all()
    np.testing.assert_allclose(snr(clips[applied], data[applied]), 10, atol=0.01)


@pytest.mark.parametrize("source_rate", [8000, 22050, 48000])
def test_a_recording_keeps_its_pitch_whatever_its_rate(source_rate, tmp_path):
    hum = write(tmp_path / "hum.wav", np.stack([tone(1000, 2, source_rate)] * 2, axis=1), source_rate)
    clip = hiss(RATE)
    assert frequency(Noise(0, hum)(clip, RATE) - clip) == pytest.approx(1000, abs=0.1)


def test_a_short_recording_loops_from_its_recorded_start(tmp_path):
    noise, clip = hiss(700), tone(440)
    out = Noise(0, write(tmp_path / "short.wav", noise), seed=0)(Batch(clip[None], RATE))
    looped = np.resize(np.roll(noise, -out.draws["noise"]["start"][0]), RATE)
    np.testing.assert_allclose(out.data[0], clip + looped * rms(clip) / rms(looped), atol=1e-5)


def test_an_absolute_level_holds_for_loud_and_silent_clips():
    clips = hiss(3, RATE) * np.float32([[1], [0.01], [0]])
    added = Noise(level_db=-40)(clips, RATE) - clips
    assert added.std(axis=1) == pytest.approx(0.01, rel=0.01)
    assert Noise(level_db=-40).at_strength(2).level_db == -34


def test_a_transform_changes_the_noise_alone_before_its_level_is_set():
    clip, noise = hiss(RATE), Noise(20)
    noise.transform = Compose([Speed(1.5), BandLimit(high_hz=500), Gain(-30)])
    added = noise(clip, RATE) - clip
    power = np.abs(np.fft.rfft(added)) ** 2
    assert power[1000:].sum() < 0.01 * power.sum()
    assert np.linalg.norm(clip) / np.linalg.norm(added) == pytest.approx(10, rel=1e-3)


def test_varied_noise_differs_between_clips_in_spectrum_and_in_steadiness():
    clips = np.tile(tone(440, 0.5), (60, 1))
    noises = Noise(0, color="varied", seed=0)(Batch(clips, RATE)).data.numpy() - clips
    hertz, power = welch(noises, RATE)
    centroids, swings = power @ hertz / power.sum(1), np.ptp(decibels(rms(noises.reshape(60, 10, -1))), axis=1)
    assert centroids.max() > 8 * centroids.min()
    assert swings.min() < 3 < 15 < swings.max()
