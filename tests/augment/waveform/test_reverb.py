import numpy as np
import pytest
from scipy.signal import fftconvolve

from ablate.augment import Batch, Reverb, pad
from tests.augment.tones import RATE, decibels, hiss, rms, write


def click(at, samples=RATE):
    return (np.arange(samples) == at).astype(np.float32)


def response(taps, direct):
    """A faint hiss, the direct sound, and a tail that dies away."""
    level = np.concatenate([np.full(direct, 0.1), np.geomspace(0.5, 0.005, taps - direct)])
    return hiss(taps, seed=1) * level + click(direct, taps)


def at_level_of(clip, other):
    return other * rms(clip) / rms(other)


@pytest.mark.parametrize(("taps", "direct"), [(1, 0), (300, 200), (8000, 0), (8000, 7000), (50000, 150)])
def test_it_is_scipys_convolution_with_the_delay_removed_and_the_level_restored(taps, direct, tmp_path):
    room = response(taps, direct)
    reverb = Reverb(write(tmp_path / "room.wav", room))
    uneven = [hiss(size, seed=size) for size in (1, 40, 2048, 4001, 20001, 33000, 200000)]
    for clips in (uneven, *(list(hiss(5, size)) for size in (1, 250, 8000, 8001, 60000))):
        for clip, out in zip(clips, reverb(clips, RATE), strict=True):
            expected = fftconvolve(clip.astype(np.float64), room)[direct : direct + len(clip)]
            np.testing.assert_allclose(out, at_level_of(clip, expected), atol=1e-5)


def test_each_clip_is_heard_in_the_room_that_is_recorded_for_it(tmp_path):
    rooms = {f"{taps}.wav": response(taps, taps // 10) for taps in (100, 3000, 9000)}
    for name, room in rooms.items():
        write(tmp_path / name, room)
    clips = hiss(9, RATE)
    out = Reverb(tmp_path, seed=0)(Batch(clips, RATE))
    assert len(set(out.draws["reverb"]["source"])) > 1
    for clip, heard, name in zip(clips, out.data, out.draws["reverb"]["source"], strict=True):
        expected = fftconvolve(clip, rooms[name])[rooms[name].argmax() :][:RATE]
        np.testing.assert_allclose(heard, at_level_of(clip, expected), atol=1e-5)


@pytest.mark.parametrize("recorded", [True, False])
def test_a_click_stays_where_it_was_at_the_same_rms(recorded, tmp_path):
    source = write(tmp_path / "room.wav", response(4000, 200)) if recorded else None
    out = Reverb(source, wet=(0.3, 1))(np.tile(click(4000), (20, 1)), RATE)
    assert (out.argmax(axis=1) == 4000).all()
    np.testing.assert_allclose(rms(out), rms(click(4000)), rtol=1e-4)


@pytest.mark.parametrize("source_rate", [8000, 44100, 48000])
def test_an_echo_is_100_ms_late_whatever_the_rate_of_the_response(source_rate, tmp_path):
    room = click(source_rate // 100, source_rate // 2) + 0.5 * click(source_rate * 11 // 100, source_rate // 2)
    out = Reverb(write(tmp_path / "room.wav", room, source_rate))(click(4000), RATE)
    assert out.argmax() == 4000
    assert out[4100:].argmax() + 4100 == 4000 + 1600
    assert out[5600] / out[4000] == pytest.approx(0.5, abs=1e-3)


@pytest.mark.parametrize("clips", [1, 4])
@pytest.mark.parametrize(("direct", "echo"), [(0.9, 1), (0.15, 1), (0.5, -1), (-0.5, 1)])
def test_sound_starts_at_its_onset_and_upright_though_an_echo_240_ms_later_is_louder(direct, echo, clips, tmp_path):
    room = direct * click(300, 8000) + echo * click(300 + 3840, 8000) + 0.002 * hiss(8000)
    for out in Reverb(write(tmp_path / "room.wav", room))(np.tile(click(4000), (clips, 1)), RATE):
        assert np.flatnonzero(np.abs(out) > 0.01).tolist() == [4000, 4000 + 3840]
        assert out[4000] == pytest.approx(abs(direct) / np.hypot(direct, echo), abs=0.01)


@pytest.mark.parametrize("scale", [1, 0.001, -1])
@pytest.mark.parametrize("wet", [0, 0.3])
def test_wet_is_the_share_of_the_room_whatever_the_level_and_sign_of_its_file(wet, scale, tmp_path):
    room, clip = response(2000, 0), hiss(RATE)
    out = Reverb(write(tmp_path / "room.wav", scale * room), wet)(clip, RATE)
    mix = (1 - wet) * clip + wet * fftconvolve(clip, room / np.linalg.norm(room))[:RATE]
    np.testing.assert_allclose(out, at_level_of(clip, mix), atol=1e-5)


@pytest.mark.parametrize("rt60", [0.2, 0.8])
def test_a_synthetic_room_dies_away_by_60_db_in_its_rt60(rt60):
    for heard in Reverb(rt60=rt60, seed=0)(np.tile(click(0), (4, 1)), RATE):
        remaining = np.sqrt(np.cumsum(heard[::-1].astype(np.float64) ** 2)[::-1])  # Schroeder's decay curve
        taps = np.arange(RATE // 50, round(rt60 * RATE / 2))
        assert -60 / np.polyfit(taps / RATE, decibels(remaining[taps]), 1)[0] == pytest.approx(rt60, rel=0.1)


def test_the_tail_does_not_ring_into_the_padding():
    data, lengths = pad([hiss(3000), hiss(RATE)])
    out = Reverb()(Batch(data, RATE, lengths))
    assert not out.data[0, 3000:].any()
    assert rms(out.data[0, :3000]) == pytest.approx(rms(hiss(3000)), rel=1e-4)


def test_a_response_of_several_microphones_is_heard_through_the_first(tmp_path):
    room = response(500, 20)
    array, single = write(tmp_path / "array.wav", np.stack([room, -room], axis=1)), write(tmp_path / "one.wav", room)
    assert np.array_equal(Reverb(array)(hiss(4000), RATE), Reverb(single)(hiss(4000), RATE))


def test_a_silent_response_is_not_applied(tmp_path):
    out = Reverb(write(tmp_path / "silent.wav", np.zeros(500)))(Batch(hiss(1, 4000), RATE))
    assert np.array_equal(out.data, hiss(1, 4000))
    assert out.draws["reverb"]["applied"].tolist() == [False]


def test_measured_rooms_neither_delay_a_click_nor_change_its_level(real_data):
    """In the hall, an echo 32 ms after the direct sound is the stronger at seven of the microphones."""
    rooms = [*(real_data / "rir").rglob("*aula*"), *sorted((real_data / "rir").rglob("*.flac"))[::10]]
    out = np.stack([Reverb(room)(click(4000), RATE) for room in rooms])
    assert (out.argmax(axis=1) > 4400).any()
    assert (out[:, 4000] > 0.2 * np.abs(out).max(axis=1)).all()
    assert (out[:, : 4000 - RATE // 500] ** 2).sum(axis=1).max() < 0.01
    np.testing.assert_allclose(rms(out), rms(click(4000)), rtol=1e-4)
