import numpy as np
import pytest
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st

from ablate.data import build_conditions, load_files, rotate, speech
from ablate.data.splits.copies import _search
from tests.data.sounds import encode, tone


def originals(*clips):
    return _search(lambda row: np.float32(clips[row]), [str(row) for row in range(len(clips))], 8000)


@pytest.fixture
def doubled(wav, tmp_path):
    """Each clip beside a copy of it, whose name is the same up to a dash."""
    for number in range(20):
        audio, name = speech(0.4, 8000, number), f"set/{number % 2}/{number}"
        wav(f"{name}-first.wav", audio=audio)
        if number < 5:
            wav(f"{name}-quieter.flac", audio=audio / 2)
        elif number < 10:
            wav(f"{name}-resampled.caf", rate=22050, audio=soxr.resample(audio, 8000, 22050))
        elif number < 15:
            wav(f"{name}-lossy.mp3", audio=audio)
        else:
            encode(tmp_path / f"{name}-delayed.aac", "adts", "aac", audio)
    return tmp_path / "set"


def test_copies_stay_in_one_split_and_in_one_fold(doubled):
    corpus = load_files(doubled, kind="label")
    for each in (corpus, rotate(corpus, 0, 3)):
        sounds = [{clip.name.partition("-")[0] for clip in split.clips} for split in each.splits.values()]
        assert [2 * len(names) for names in sounds] == list(map(len, each.splits.values()))
        assert sum(map(len, sounds)) == 20


def test_a_condition_leaves_out_copies_of_training_clips(pets, wav, tmp_path):
    corpus = load_files(pets, kind="label")
    wav("field/cat/quiet.wav", audio=corpus.splits["train"].audio(0) / 2)
    wav("field/cat/a.wav"), wav("field/cat/b.wav")
    specs = {"field": {"path": tmp_path / "field"}}
    halves = [build_conditions(corpus, specs, part, kind="label")["field"] for part in ("valid", "test")]
    assert sorted(clip.name for half in halves for clip in half.clips) == ["cat/a.wav", "cat/b.wav"]


@settings(max_examples=20, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 999), st.floats(0.2, 1.5), st.sampled_from([0.01, -1, 3]), st.sampled_from([0, 48, 1105]))
def test_a_copy_is_found_at_any_level_and_codec_delay_and_another_take_is_not(seed, seconds, gain, delay):
    clip, other = speech(seconds, 8000, seed), speech(seconds, 8000, seed + 1)
    assert originals(clip, other, gain * np.pad(clip, (delay, 0))) == [0, 1, 0]


def test_what_only_sounds_alike_is_no_copy():
    rng = np.random.default_rng(0)
    stroke, hiss = rng.normal(0, 0.1, 2100) * np.exp(-np.arange(2100) / 300), rng.normal(0, 0.01, (3, 8000))
    assert originals(stroke[:2000], np.pad(stroke, (20, 0))[:2000]) == [0, 1]
    assert originals(tone(440, 8000) + hiss[0], tone(440, 8000) + hiss[1]) == [0, 1]
    assert originals(tone(440, 8000) + hiss[2], tone(660, 8000) + hiss[2]) == [0, 1]


def test_clips_of_rumble_are_not_joined_by_their_cut_edges():
    rng = np.random.default_rng(0)
    clips = [0.1 + tone(50, 8000)[start:][:4000] + rng.normal(0, 1e-4, 4000) for start in range(0, 80, 10)]
    assert originals(*clips) == list(range(8))
