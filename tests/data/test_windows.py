from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from ablate.augment import Event
from ablate.data import Clip, load_files, outline
from ablate.data.entries import Entry
from ablate.data.loading import windows


@pytest.fixture
def tapes(wav):
    """Four recordings that are too long to be clips."""
    return [wav(f"tape{number}.wav", seconds=605, rate=1000) for number in range(4)]


def events_of(clip):
    return [(event.label, event.onset, event.offset) for event in clip.events]


def test_long_recordings_of_events_become_windows_and_each_stays_in_one_split(tapes, table, each_split):
    rows = [f"{tape.name},{event}" for event in ("owl,8,12.5", "frog,603,604") for tape in tapes]
    corpus = load_files(table("a.csv", "path,label,onset,offset", *rows), kind="events", sample_rate=1000)
    assert list(map(len, each_split(corpus, "group"))) == [2, 1, 1]
    test = corpus.splits["test"]
    assert test.lengths.tolist() == [10_000] * 60 + [5000]
    expected = {0: [("owl", 8, 10)], 1: [("owl", 0, 2.5)], 60: [("frog", 3, 4)]}
    assert {row: events_of(clip) for row, clip in enumerate(test.clips) if clip.events} == expected
    whole = soundfile.read(tapes[0].with_name(test.clips[0].group), dtype="float32")[0]
    np.testing.assert_array_equal(np.concatenate([test.audio(row) for row in range(61)]), whole)
    assert "assumed: 244 windows of 10 s were cut from 4 recordings (data.window)." in outline(corpus)


def test_long_segments_become_windows_and_rows_in_any_order_get_their_own_audio(tapes, table, tmp_path):
    rows = [f"{tape.name},{segment}" for segment in ("rain,3,602", "wind,0.5,2") for tape in tapes]
    test = load_files(table("a.csv", "path,label,offset,duration", *rows), kind="label", sample_rate=1000).splits[
        "test"
    ]
    whole = soundfile.read(tmp_path / test.clips[0].group, dtype="float32")[0]
    assert [clip.label for clip in test.clips] == ["rain"] * 61 + ["wind"]
    np.testing.assert_array_equal(test.audio(1), whole[13_000:23_000])
    np.testing.assert_array_equal(test.audio(61), whole[500:2500])


def test_files_with_one_label_are_cut_only_when_asked(pets, wav, each_split):
    wav("pets/cat/long.wav", seconds=3.05)
    assert sum(map(len, load_files(pets, kind="label").splits.values())) == 21
    names = [
        [name for name in names if "long" in name]
        for names in each_split(load_files(pets, kind="label", window=1), "name")
    ]
    assert sorted(names) == [[], [], ["cat/long.wav@0", "cat/long.wav@1", "cat/long.wav@2"]]


def test_what_cannot_be_cut_and_split_is_refused(tapes, table, monkeypatch):
    with pytest.raises(ValueError, match="too few recordings"):
        load_files(table("a.csv", "path,label,onset,offset", "tape0.wav,owl,1,2", "tape1.wav,owl,1,2"), kind="events")
    with pytest.raises(ValueError, match="cannot share out transcripts"):
        load_files(table("b.csv", "path,text", "tape0.wav,hello"), kind="text", window=10)
    monkeypatch.setattr(windows, "MOST_WINDOWS", 100)
    with pytest.raises(ValueError, match="1,210 windows are past the limit of 100"):
        load_files(table("c.csv", "path,label", "tape0.wav,owl", "tape1.wav,bat"), kind="label", window=1)


def test_events_of_a_class_that_overlap_or_touch_are_one(wav, table):
    events = ["dog,2,4", "cat,2.5,3", "dog,1,3", "dog,1.5,2", "dog,4,4.5", "dog,4.6,5"]
    rows = [f"{wav(f'{number}.wav', seconds=5).name},{event}" for event in events for number in range(3)]
    corpus = load_files(table("a.csv", "path,label,onset,offset", *rows), kind="events")
    assert events_of(corpus.splits["test"].clips[0]) == [("dog", 1, 4.5), ("cat", 2.5, 3), ("dog", 4.6, 5)]


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.floats(0.1, 50), st.floats(0.1, 20), st.floats(0, 1), st.floats(0, 1))
def test_windows_hold_all_the_audio_and_all_of_an_event(seconds, window, first, second):
    event = Event("owl", min(first, second) * seconds, max(first, second) * seconds + 0.001)
    entry = Entry(Clip("a", events=(event,)), Path("a.wav"), offset=7, duration=seconds + 0.001)
    pieces = list(windows.cut(entry, entry.duration, window))
    ends = [piece.offset + piece.duration for piece in pieces]
    assert [7, *ends] == pytest.approx([*(piece.offset for piece in pieces), 7 + entry.duration])
    assert all(part.offset <= piece.duration <= 1.1 * window + 1e-6 for piece in pieces for part in piece.clip.events)
    parts = [(piece.offset - 7, part) for piece in pieces for part in piece.clip.events]
    assert parts[0][0] + parts[0][1].onset == pytest.approx(event.onset, abs=1e-6)
    assert sum(part.offset - part.onset for _, part in parts) == pytest.approx(event.offset - event.onset, abs=1e-6)
