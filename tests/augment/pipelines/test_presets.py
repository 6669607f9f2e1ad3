from pathlib import Path

import numpy as np
import pytest
import soundfile
import yaml

from ablate.augment import Compose, from_config
from ablate.augment.pipelines.presets import STRENGTHS
from ablate.errors import InputError, MissingFileError

CONF = Path(__file__).parents[3] / "conf"
TASKS = {"speech": "asr", "keywords": "classify", "sounds": "classify"}


@pytest.fixture
def recording(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.random.default_rng(0).uniform(-0.5, 0.5, 800), 8000)
    return str(tmp_path / "a.wav")


@pytest.mark.parametrize("recorded", [(), ("noise",), ("noise", "reverb")])
@pytest.mark.parametrize("preset", STRENGTHS)
def test_a_preset_is_its_tasks_usual_options_at_steps_of_the_ladder(preset, recorded, recording):
    usual = yaml.safe_load((CONF / "task" / f"{TASKS[preset]}.yaml").read_text())["task"]["candidates"]
    expected = {}
    for group, factor in STRENGTHS[preset].items():
        assert factor in (0.5, 1, 2)
        option = yaml.safe_load(
            (CONF / group / f"{'recordings' if group in recorded else usual[group]}.yaml").read_text()
        )
        source = {"source": recording} if group in recorded else {}
        expected[group] = from_config(option | source).at_strength(factor).to_config()
    noises, rooms = (recording if group in recorded else None for group in ("noise", "reverb"))
    members = Compose.preset(preset, noises=noises, rooms=rooms).transforms
    assert {each.name: each.to_config() for each in members} == expected


@pytest.mark.parametrize("preset", STRENGTHS)
def test_a_preset_works_on_one_clip_and_repeats_with_a_seed(preset):
    clip = np.sin(np.arange(4000, dtype=np.float32) / 5) / 4
    first, again, other = (
        np.concatenate([augment(clip, sample_rate=8000) for _ in range(4)])
        for augment in (Compose.preset(preset, seed=seed) for seed in (0, 0, 1))
    )
    assert np.array_equal(first, again) and not np.array_equal(first, other)


def test_events_is_another_name_for_sounds():
    assert Compose.preset("events").to_config() == Compose.preset("sounds").to_config()


def test_a_wrong_name_or_folder_is_refused(tmp_path):
    for name in ("music", None, ["speech"]):
        with pytest.raises(InputError, match="must be one of speech, keywords, sounds, events"):
            Compose.preset(name)
    with pytest.raises(MissingFileError, match="absent"):
        Compose.preset("speech", noises=tmp_path / "absent")


def test_strength_scales_the_share_of_a_recorded_room(recording):
    reverb = from_config({"_target_": "ablate.augment.Reverb", "source": recording, "wet": [0.3, 1.0]}).at_strength(2)
    assert (reverb.wet, reverb.rt60) == ((0.6, 1), (0.2, 0.8))
    assert reverb.in_words() == "recorded rooms, 60 to 100% wet, on every clip"
