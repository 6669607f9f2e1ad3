import pickle

import numpy as np
import pytest
import soundfile

from ablate.augment import Event
from ablate.data import Clip, load_files
from ablate.data.clip import Fit


def original(pets, split, row):
    return soundfile.read(pets / split.clips[row].name, dtype="float32")[0]


def test_a_batch_holds_each_clips_audio_and_label(pets, wav):
    for take in range(4):
        wav(f"pets/dog/long{take}.wav", seconds=0.2)
    corpus = load_files(pets, kind="label")
    split = pickle.loads(pickle.dumps(corpus.splits["train"]))
    rows = [int(split.lengths.argmax()), 0]
    batch = split.batch(rows, epoch=3)
    assert (batch.lengths.tolist(), list(batch.ids), batch.epoch) == ([1600, 800], rows, 3)
    assert batch.labels.tolist() == [[0, 1], [1, 0]]
    np.testing.assert_array_equal(
        batch.data, [original(pets, split, rows[0]), np.pad(original(pets, split, 0), (0, 800))]
    )

    bare = split.batch(rows, audio=False)
    assert (bare.data.shape, bare.labels.tolist()) == ((2, 0), [[0, 1], [1, 0]])


def test_changing_a_batch_leaves_the_stored_audio_alone(pets):
    split = load_files(pets, kind="label").splits["valid"]
    split.batch([0]).data.zero_()
    np.testing.assert_array_equal(split.audio(0), original(pets, split, 0))


@pytest.mark.parametrize(
    ("fit", "duration", "expected"),
    [
        ("pad", 0.05, lambda audio: audio[:400]),
        ("crop", 0.25, lambda audio: audio),
        ("pad", 0.25, lambda audio: np.pad(audio, (0, 1200))),
        ("repeat", 0.25, lambda audio: np.tile(audio, 3)[:2000]),
    ],
)
def test_clips_are_fitted_to_a_duration(pets, fit, duration, expected):
    split = load_files(pets, kind="label", duration=duration, fit=fit).splits["train"]
    np.testing.assert_array_equal(split.audio(1), expected(original(pets, split, 1)))


@pytest.mark.parametrize(
    ("fit", "times"),
    [(Fit(1.25), [(1, 1.25)]), (Fit(0.5), []), (Fit(5, "repeat"), [(1, 1.5), (3, 3.5)]), (Fit(5), [(1, 1.5)])],
)
def test_events_follow_the_fit(fit, times):
    clip = fit.clip(Clip("a", events=(Event("dog", 1, 1.5),)), seconds=2)
    assert [(event.onset, event.offset) for event in clip.events] == times


def test_the_summary_gives_clips_hours_classes_and_groups(pets):
    assert load_files(pets, kind="label", speaker_pattern=r"(s\d)_", duration=36).summary == [
        "pets: audio at 8 kHz",
        "train: 12 clips, 0.12 hours, 2 classes, 3 speakers",
        "valid: 4 clips, 0.04 hours, 2 classes, 1 speaker",
        "test: 4 clips, 0.04 hours, 2 classes, 1 speaker",
    ]


def test_missing_classes_and_names_that_differ_in_case_get_warnings(pets, wav, table):
    rows = [f"{path},{path.parent.name},{path.name[:2]}" for path in pets.glob("*/*.wav")]
    path = table("a.csv", "path,label,speaker", *rows, f"{wav('odd.wav')},Cat,S0")
    warnings = "\n".join(load_files(path, kind="label").warnings)
    assert "letter case count as different: Cat, S0, cat, s0" in warnings
    assert warnings.count("has no example of Cat") == 2
