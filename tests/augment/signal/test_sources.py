import itertools
import os
import pickle
import re
import shutil
from fractions import Fraction
from pathlib import PureWindowsPath

import numpy as np
import pytest
import soundfile
import torch
from scipy.signal import resample_poly

from ablate.augment import Batch, Compose, Noise, Reverb, Shift
from ablate.augment.signal import background, cache
from ablate.augment.signal.decoder import Decoder
from ablate.augment.signal.rates import change_rate
from ablate.augment.signal.sources import Recordings
from ablate.files import short_names
from tests.augment.tones import RATE, hiss, rms, tone, write


def drawn_sources(source, count=300):
    return Noise(source=source, seed=0)(Batch(hiss(count, 50), RATE)).draws["noise"]["source"]


def names(transform):
    return [path.name for path in transform.source_files()]


def fill(folder, count, samples=200):
    for index in range(count):
        write(folder / f"{index}.wav", hiss(samples, seed=index))
    return folder


def test_three_folders_of_equal_size_share_the_draws(tmp_path):
    for name in "abc":
        fill(tmp_path / name, 4)
    _, counts = np.unique([name[0] for name in drawn_sources(tmp_path)], return_counts=True)
    assert counts / 300 == pytest.approx([0.335] * 3, abs=0.085)


def test_neither_a_long_file_nor_a_large_entry_of_a_list_dominates(tmp_path):
    many, two = fill(tmp_path / "many", 20), fill(tmp_path / "two", 1)
    write(two / "long.wav", hiss(20 * RATE))
    drawn = drawn_sources([many, two], 2000)
    assert np.mean(drawn == "2/0.wav") == pytest.approx(0.25, abs=0.03)
    assert np.mean(drawn == "2/long.wav") == pytest.approx(0.25, abs=0.03)


def test_a_folder_as_people_keep_it_gives_its_audio_and_names_what_is_left_out(tmp_path):
    folder = tmp_path / "café [2], v=1"
    write(folder / "deep" / "LOUD.WAV", hiss(200))
    (folder / "linked").symlink_to(fill(tmp_path / "elsewhere", 1))
    write(folder / "empty.wav", np.zeros(0))
    for stray in (".DS_Store", "._LOUD.WAV", "README.txt", "broken.flac"):
        (folder / stray).write_text("not audio")
    with pytest.warns(UserWarning, match="Left out 2 empty or unreadable .* broken.flac"):
        assert names(Noise(source=folder)) == ["LOUD.WAV", "0.wav"]


def test_a_source_may_be_a_pattern_or_start_at_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    fill(tmp_path / "rooms", 4)
    assert names(Reverb("~/rooms/[13].wav")) == ["1.wav", "3.wav"]


@pytest.mark.parametrize("transform", [Noise, Reverb])
def test_a_source_without_audio_is_refused_when_the_transform_is_built(transform, tmp_path):
    with pytest.raises(FileNotFoundError, match="nowhere does not exist"):
        transform(source=tmp_path / "nowhere")
    with pytest.raises(ValueError, match="holds no audio"):
        transform(source=tmp_path)
    with pytest.raises(ValueError, match="source is empty"):
        transform(source="")
    with pytest.raises(TypeError, match="source must be a file"):
        transform(source=[])


@pytest.mark.parametrize("transform", [Noise, Reverb])
def test_a_file_that_is_not_finite_or_has_gone_is_named(transform, tmp_path):
    path = write(tmp_path / "bad.wav", np.array([0.5, np.nan]))
    built = transform(source=path)
    with pytest.raises(ValueError, match=f"{re.escape(str(path))} .holds NaN"):
        built(hiss(100), RATE)
    path.unlink()
    with pytest.raises(ValueError, match=f"Cannot read {re.escape(str(path))}"):
        built(hiss(100), RATE)


@pytest.fixture(params=["in the cache", "too large for it"])
def any_size(request, monkeypatch):
    if request.param != "in the cache":
        monkeypatch.setattr(background, "MAX_BYTES", 0)


@pytest.mark.parametrize("source_rate", [8000, RATE, 11025, 12347, 44100])
def test_a_long_recording_is_read_without_seams(source_rate, any_size, tmp_path):
    recording = hiss(23 * source_rate + 7)
    whole = resample_poly(recording, RATE, source_rate, window=("kaiser", 7.0))
    noise = Noise(0, write(tmp_path / "long.wav", recording, source_rate), seed=0)
    for clip in tone(440, 21), tone(440, 0.01), tone(440, 24):  # the last is longer, so the recording loops
        out = noise(Batch(clip[None], RATE))
        stretch = np.resize(np.roll(whole, -out.draws["noise"]["start"][0]), len(clip))
        np.testing.assert_allclose(out.data[0], clip + stretch * rms(clip) / rms(stretch), atol=1e-4)


@pytest.mark.parametrize(
    ("name", "subtype", "channels"),
    [("a.wav", "PCM_16", 1), ("a.wav", "PCM_16", 2), ("a.flac", "PCM_16", 3), ("a.wav", "GSM610", 1)],
)
def test_a_stretch_is_the_mean_of_the_channels_whatever_the_encoding(name, subtype, channels, any_size, tmp_path):
    soundfile.write(tmp_path / name, hiss(12 * 8000, channels), 8000, subtype)  # GSM cannot seek
    whole, clip = soundfile.read(tmp_path / name, always_2d=True)[0].mean(axis=1), tone(440, 3, 8000)
    out = Noise(0, tmp_path / name, seed=0)(Batch(np.tile(clip, (8, 1)), 8000))
    assert out.draws["noise"]["start"].max() > 7 * 8000
    for noisy, start in zip(out.data, out.draws["noise"]["start"], strict=True):
        stretch = whole[start : start + len(clip)]
        np.testing.assert_allclose(noisy, clip + stretch * rms(clip) / rms(stretch), atol=1e-5)


@pytest.fixture
def endless_recording(tmp_path):
    """100 GB of silence in a sparse file, which takes no room on disk."""
    path = tmp_path / "days.au"
    path.write_bytes(b".snd" + np.array([24, 2**32 - 1, 3, RATE, 1], ">u4").tobytes())
    os.truncate(path, 100 * 10**9)
    yield path
    path.unlink()


def test_of_recordings_larger_than_memory_only_the_stretch_is_read_once_and_little_is_held(
    endless_recording, monkeypatch
):
    read, decoded = Decoder.read, []

    def counted(*args):
        audio = read(*args)
        decoded.append(len(audio))
        return audio + 1

    monkeypatch.setattr(Decoder, "read", counted)
    noise, batch, lasting = Noise(source=endless_recording, seed=0), Batch(hiss(32, 64000), RATE), cache._store.currsize
    draws = [noise(batch).draws["noise"] for _ in range(6)]
    assert all(drawn["start"].max() > 2**35 and drawn["applied"].all() for drawn in draws)
    assert decoded == [64000] * 6 * 32
    assert 4 * sum(decoded) > cache.BRIEF_BYTES >= cache._brief_store.currsize
    assert cache._store.currsize == lasting


@pytest.mark.parametrize("change", ["titled", "big-endian", "cut off", "rewritten as floats"])
def test_a_16_bit_wav_file_is_read_as_libsndfile_reads_it(change, tmp_path):
    path = tmp_path / "noise.wav"
    with soundfile.SoundFile(path, "w", RATE, 2, "PCM_16", "BIG" if change == "big-endian" else "FILE") as file:
        file.title = "rain on a roof"
        file.write(hiss(3000, 2))
    if change == "cut off":
        os.truncate(path, 5001)
    recording = Recordings(path)[path.name]
    if change == "rewritten as floats":
        os.utime(write(path, hiss(3000, 2, seed=1)), (1, 1))
    assert np.array_equal(recording.read(RATE), soundfile.read(path, dtype="float32")[0])
    path.unlink()
    with pytest.raises(ValueError, match=f"Cannot read {re.escape(str(path))}"):
        recording.read(RATE)


def test_between_any_two_usual_rates_it_resamples_as_scipy_does():
    for old, new in itertools.permutations([8000, 11025, 16000, 22050, 44100, 48000], 2):
        for clip in hiss(1), hiss(882), hiss(1000):
            expected = resample_poly(clip, new, old, window=("kaiser", 7.0))
            np.testing.assert_allclose(change_rate(clip, *Fraction(new, old).as_integer_ratio()), expected, atol=1e-6)


def test_a_rewritten_file_is_not_served_from_the_cache(tmp_path):
    path, clip = write(tmp_path / "noise.wav", tone(100)), hiss(RATE)
    before = Noise(0, path)(clip, RATE) - clip
    os.utime(write(path, -tone(100)), (1, 1))
    np.testing.assert_allclose(Noise(0, path)(clip, RATE) - clip, -before, atol=1e-6)


def test_draws_replay_after_the_source_has_moved_and_not_on_another_source(tmp_path):
    batch = Batch(hiss(6, 100), RATE)
    out = Noise(source=fill(tmp_path / "here", 3))(batch)
    moved = shutil.move(tmp_path / "here", tmp_path / "there")
    assert torch.equal(Noise(source=moved).replay(batch, out.draws).data, out.data)
    with pytest.raises(FileNotFoundError, match="not in the source"):
        Noise(source=write(tmp_path / "other.wav", hiss(100))).replay(batch, out.draws)


def test_transforms_with_files_give_the_same_output_when_pickled_after_use(tmp_path):
    folder = fill(tmp_path, 3, RATE)
    chain = Compose([Shift(fill="ambient", source=folder), Reverb(folder), Noise(source=folder)], seed=0)
    batch = Batch(hiss(4, 3000), RATE, ids=range(4), epoch=0)
    out = chain(batch)
    assert len(pickle.dumps(chain)) < 10_000  # no audio travels with it
    cache._store.clear()
    assert torch.equal(pickle.loads(pickle.dumps(chain))(batch).data, out.data)


@pytest.mark.filterwarnings("ignore:Left out")
@pytest.mark.parametrize("transform", [Noise, Reverb])
def test_every_readable_encoding_serves_as_a_source(transform, real_data):
    paths = transform(source=real_data / "formats").source_files()
    assert len(paths) > 30
    for path in paths:
        out = transform(source=path, seed=0)(Batch(hiss(1, 2000), RATE))
        assert rms(out.data[0]) == pytest.approx(rms(hiss(2000)), rel=0.1), path


def test_files_on_two_drives_keep_distinct_names():
    files = list(map(PureWindowsPath, ["C:/noise/a.wav", "C:/noise/hall/a.wav", "D:/noise/a.wav"]))
    assert list(short_names(files[:2]).values()) == ["a.wav", "hall/a.wav"]
    assert list(short_names(files).values()) == ["C:/noise/a.wav", "C:/noise/hall/a.wav", "D:/noise/a.wav"]
