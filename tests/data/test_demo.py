import numpy as np
import pytest

from ablate.data import load_demo, speech
from ablate.data.audio.synthesis import WORDS, Voice, speak

SMALL = {"train_clips": 20, "held_out_clips": 10}


@pytest.mark.parametrize(
    ("kind", "classes"), [("label", 10), ("text", 0), ("speaker", 10), ("events", 6), ("tags", 10), ("number", 0)]
)
def test_each_task_has_a_demo_that_says_it_is_synthetic(kind, classes):
    corpus = load_demo(kind=kind, **SMALL)
    assert list(map(len, corpus.splits.values())) == [20, 10, 10]
    assert len(corpus.classes) == classes
    assert corpus.synthetic
    assert "synthetic" in corpus.summary[0]
    assert 0.01 < corpus.splits["train"].batch(range(20)).data.abs().amax(1).min() <= 1
    assert len({content for split in corpus.splits.values() for content in split.digests}) == 40


def test_the_demo_follows_its_seed_alone(monkeypatch, tmp_path):
    first = load_demo(kind="label", **SMALL).fingerprint
    monkeypatch.setenv("ABLATE_HOME", str(tmp_path / "another"))
    assert load_demo(kind="label", **SMALL).fingerprint == first
    assert load_demo(kind="label", seed=1, **SMALL).fingerprint != first


def test_a_voice_sets_pitch_and_pace():
    def measure(pitch_hz, pace):
        voice = Voice(pitch_hz, formant_scale=np.ones(3), pace=pace, brightness=0.5, breath=0.02)
        audio = speak(" ".join(WORDS[:2]), voice, 8000, np.random.default_rng(0))
        correlation = np.fft.irfft(np.abs(np.fft.rfft(audio)) ** 2)
        shortest = round(8000 / pitch_hz * 0.7)
        return 8000 / (shortest + correlation[shortest : 2 * shortest].argmax()), len(audio)

    (low, slow), (high, fast) = measure(110, 0.8), measure(220, 1.25)
    assert (low, high) == pytest.approx((110, 220), rel=0.12)
    assert slow > 1.3 * fast


@pytest.mark.parametrize("seconds", [0.1, 1.99, 4])
def test_speech_has_the_length_that_was_asked_for(seconds):
    assert {len(speech(seconds, 8000, seed)) for seed in range(5)} == {round(seconds * 8000)}
