import shutil

import numpy as np
import pytest
import soundfile

from ablate.data import load_files


@pytest.fixture
def load(wav, table):
    """Loads a clean corpus with given splits, and some more rows."""
    clean = [
        f"{wav(f'{part}-{label}.wav').name},{label},{part},,,"
        for part in ("train", "valid", "test")
        for label in ("cat", "dog")
    ]
    header = "path,label,split,offset,duration,speaker"
    return lambda *rows: load_files(table("a.csv", header, *rows, *clean), kind="label")


def test_the_same_audio_in_two_given_splits_is_an_error_whatever_its_name_and_encoding(load, wav):
    wav("copy.flac", audio=soundfile.read(wav("a.wav"), dtype="int16")[0])
    with pytest.raises(ValueError, match=r"two splits: a\.csv line 2: .*a\.wav \(train\) and .*copy\.flac \(test\)"):
        load("a.wav,cat,train", "copy.flac,cat,test")


@pytest.mark.parametrize("stretch", ["0.5,1", "0.25,0.25", ","])
def test_so_are_segments_that_overlap(load, wav, stretch):
    wav("a.wav", seconds=2)
    with pytest.raises(ValueError, match="The same audio is in two splits"):
        load("a.wav,cat,train,0,1", f"a.wav,cat,valid,{stretch}")


def test_segments_that_barely_touch_and_shared_speakers_get_a_warning(load, wav):
    wav("a.wav", seconds=2), wav("b.wav"), wav("c.wav")
    corpus = load("a.wav,cat,train,0,1", "a.wav,cat,valid,0.9,1", "b.wav,cat,train,,,ann", "c.wav,cat,test,,,ann")
    assert "train and valid splits share 1 group (a.wav)" in corpus.warnings[0]
    assert "train and test splits share 1 speaker (ann)" in corpus.warnings[1]


def test_silence_in_two_splits_is_no_leak(load, wav):
    wav("a.wav", audio=np.zeros(800)), wav("b.wav", audio=np.zeros(800))
    assert len(load("a.wav,cat,train", "b.wav,cat,test").splits["test"]) == 3


def test_a_recording_that_is_parted_along_with_its_speakers_gets_a_warning(load, wav):
    wav("talk.wav", seconds=2)
    corpus = load("talk.wav,cat,train,0,1,ann", "talk.wav,cat,test,1,1,bob")
    assert "Segments of 1 recording (talk.wav)" in corpus.leaks[0]


def test_equal_audio_under_two_labels_is_flagged(load, wav, tmp_path):
    shutil.copy(wav("a.wav", seconds=2), tmp_path / "b.wav")
    corpus = load("a.wav,cat,train", "a.wav,cat,train", "b.wav,dog,train")
    [warning] = corpus.warnings
    assert "two different labels in 1 pair of clips, such as a.csv line 2" in warning
    assert "a.csv line 4" in warning
    assert corpus.splits["train"].path.stat().st_size == 4 * (2 * 16000 + 6 * 800)  # a.wav is stored once


def test_a_held_out_clip_with_the_sound_of_a_training_clip_is_left_out(load, wav):
    wav("quiet.wav", audio=soundfile.read(wav("a.wav"))[0] / 2)
    corpus = load("a.wav,cat,train", "quiet.wav,cat,test")
    assert len(corpus.splits["test"]) == 2
    assert "quiet.wav" in corpus.leaks[0]


def test_splits_that_number_their_files_alike_lose_none(wav, tmp_path):
    parts = {part: tmp_path / part for part in ("train", "valid", "test")}
    for part in parts:
        wav(f"{part}/cat/1.wav"), wav(f"{part}/dog/1.wav")
    assert list(map(len, load_files(kind="label", **parts).splits.values())) == [2, 2, 2]
