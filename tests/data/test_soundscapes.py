from functools import partial

import numpy as np
import pytest

from ablate.data import build_conditions, load_files, load_soundscapes

RATE = 8000


def tone(hertz, seconds):
    return 0.5 * np.sin(2 * np.pi * hertz * np.arange(round(seconds * RATE)) / RATE)


def pitch(audio):
    return round(np.abs(np.fft.rfft(audio, 4 * RATE)).argmax() / 400) * 100


@pytest.fixture
def scenes(wav, tmp_path):
    """Every source clip and background is a tone of its own, so a scene's spectrum tells what it was made from."""
    for hertz in range(1000, 2200, 100):
        wav(f"sounds/{'low' if hertz < 1600 else 'high'}/{hertz}.wav", audio=np.pad(tone(hertz, 0.3), (2400, 4000)))
    for hertz in range(100, 500, 100):
        wav(f"backgrounds/{hertz}.wav", audio=tone(hertz, 0.5))
    return partial(
        load_soundscapes,
        kind="events",
        path=tmp_path / "sounds",
        background=str(tmp_path / "backgrounds"),
        train_scenes=12,
        held_out_scenes=6,
        duration=2,
        max_events=1,
        snr_db=20,
    )


def test_events_lie_exactly_on_the_sound_at_its_snr(scenes):
    split = scenes().splits["train"]
    for row, clip in enumerate(split.clips):
        [event], audio = clip.events, split.audio(row)
        inside = np.zeros(len(audio), dtype=bool)
        inside[round(event.onset * RATE) : round(event.offset * RATE)] = True
        assert event.offset - event.onset == pytest.approx(0.3)
        assert event.label == ("low" if pitch(audio[inside]) < 1600 else "high")
        assert np.abs(audio[~inside]).max() < 1.5 * audio[~inside].std()  # the background's tone and nothing else
        assert 10 * np.log10(audio[inside].var() / audio[~inside].var() - 1) == pytest.approx(20, abs=0.2)


def test_no_source_clip_or_background_is_in_two_splits(scenes, tmp_path):
    sources, backgrounds = load_files(tmp_path / "sounds", kind="label"), []
    for part, split in scenes().splits.items():
        heard, behind = set(), set()
        for row, clip in enumerate(split.clips):
            [event] = clip.events
            before, sound, after = np.split(split.audio(row), [round(event.onset * RATE), round(event.offset * RATE)])
            heard.add(f"{event.label}/{pitch(sound)}.wav")
            behind.add(pitch(max(before, after, key=len)))
        assert heard <= {clip.name for clip in sources.splits[part].clips}
        backgrounds += behind
    assert sorted(backgrounds) == [100, 200, 300, 400]


def test_scenes_follow_the_seed_alone(scenes, monkeypatch, tmp_path):
    first = scenes(background=None, max_events=3).fingerprint
    monkeypatch.setenv("ABLATE_HOME", str(tmp_path / "another"))
    assert scenes(background=None, max_events=3).fingerprint == first
    assert scenes(background=None, max_events=3, seed=1).fingerprint != first


def test_a_background_cannot_also_be_a_conditions_noise(scenes, tmp_path):
    with pytest.raises(ValueError, match=r"has a recording of data\.background"):
        build_conditions(scenes(), {"noisy": {"noise": str(tmp_path / "backgrounds/100.wav")}}, "valid", kind="events")


def test_too_few_backgrounds_are_refused(scenes, tmp_path):
    with pytest.raises(ValueError, match="three or more different recordings"):
        scenes(background=str(tmp_path / "backgrounds/[12]00.wav"))
