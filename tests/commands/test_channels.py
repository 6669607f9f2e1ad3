"""Transforms from elsewhere as candidates, and the user's own noises and rooms."""

import json
from pathlib import Path

import audiomentations
import numpy as np
import pandas as pd
import pytest
import soundfile

import ablate as library
from ablate.augment import Compose, Foreign
from ablate.config import transforms as configs
from ablate.experiment import identity
from ablate.tracking import Store
from ablate.usercode import objects

pytestmark = pytest.mark.usefixtures("working_folder")

SMALL = {"hydra.launcher.n_jobs": 1, "data.train_clips": 20, "data.held_out_clips": 10, "train.epochs": 1}


def loudness(transforms, seed, splits, score):
    clips = transforms.waveform(splits["train"].batch(range(20))).data
    return {"level": (float(clips.std()) + seed % 3 / 1e4, True)}


def test_audiomentations_and_lambdas_are_candidates_each_with_its_own_identity():
    def study(factor):
        louder = audiomentations.Compose([audiomentations.Gain(6, 7, p=1)])
        scaled = Foreign(lambda samples, rate: factor * samples, name="scaled")
        return library.study(
            SMALL, "design=singles", conditions=None, candidates=[louder, scaled], trainer=loudness, seeds=3
        )

    first, again, other = study(0.5), study(0.5), study(4)
    assert first.effects.set_index("arm").verdict.to_dict() == {"compose": "helps", "scaled": "hurts"}
    assert {run.key for run in again.records} == {run.key for run in first.records}
    assert other.effects.set_index("arm").verdict["scaled"] == "helps"
    assert other.recipe.waveform(np.ones(9, "float32"), sample_rate=8000)[0] == 4


def test_a_function_whose_state_its_trial_changed_keeps_its_identity_in_a_worker(monkeypatch):
    generator = np.random.default_rng(0)
    given = Foreign(lambda samples, rate: samples * generator.random())
    with objects.one_call():
        config, expected = configs.config_of(given), identity.of_transform(given)
        given(np.ones(9, "float32"), sample_rate=8000)
        objects.save(needed=True)
    for name in ("_in_memory", "_in_this_call", "_key_before_its_runs"):  # as in a new process
        monkeypatch.setattr(objects, name, {})
    monkeypatch.setattr(configs, "_keys_of_originals", set())
    assert identity.of_transform(configs.build_transform(config)) == expected


def test_audiomentations_in_a_config_group_trains_and_its_parameters_are_logged(ablate):
    Path("conf/theirs").mkdir(parents=True)
    Path("conf/theirs/hiss.yaml").write_text("_target_: audiomentations.AddGaussianSNR\nmin_snr_db: 5\np: 1\n")
    ablate("train", "--config-dir", "conf", "theirs=hiss", "theirs.min_snr_db=30", "conditions=null", "name=hiss")
    (draws,) = Path().rglob("draws.parquet")
    drawn = pd.read_parquet(draws)["theirs.parameters"].map(json.loads)
    assert len(drawn) == 40 and all(each["AddGaussianSNR"]["noise_std"] > 0 for each in drawn)
    assert Compose.load(draws.with_name("recipe.yaml")).transforms[0].callable.min_snr_db == 30


def test_a_foreign_change_of_length_is_refused_before_events_train():
    with pytest.raises(library.AblateError, match="changes the length"):
        library.study(SMALL, task="events", candidates=[Foreign(lambda samples, rate: samples[:-9], p=0.1)], name="no")
    assert not Store().runs("no")


def test_one_word_gives_training_and_testing_their_own_noises_in_a_tune_and_its_confirmation(capsys):
    Path("noise").mkdir()
    for number in range(6):
        soundfile.write(f"noise/{number}.wav", np.random.default_rng(number).normal(0, 0.1, 8000), 8000)
    words = ["noises=noise", "conditions=[telephone]", "candidates=[gain]", "budget=4", "name=own"]
    tuned = library.tune(SMALL, words, trainer=loudness)
    assert "Noises: 4 for training and 2 for testing" in capsys.readouterr().out
    heard = {file.name for file in tuned.default.source_files()}
    for result in (tuned, library.confirm("own", {"hydra.launcher.n_jobs": 1}, "conditions=other_microphone", seeds=2)):
        conditions = result.records[0].config["conditions"]
        assert list(conditions)[:3] == ["noisy", "reverberant", "telephone"]
        assert {Path(file).name for file in conditions["noisy"]["noise"]} == {f"{n}.wav" for n in range(6)} - heard
