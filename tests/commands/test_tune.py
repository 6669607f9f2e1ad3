"""`ablate tune` and `ablate confirm`."""

import os
import random
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile

import ablate as library
from ablate.augment import Compose
from ablate.commands.listen import _find_run
from ablate.experiment.records import stored_plan
from ablate.tracking import Store
from ablate.training.reference import ReferenceTrainer
from tests.commands.projects import mlflow_table, write_noises, write_tones

pytestmark = pytest.mark.usefixtures("working_folder")

SMALL = {"data.train_clips": 10, "data.held_out_clips": 10, "hydra.launcher.n_jobs": 1, "conditions.reverberant": None}


def errors_of(transforms, seed, splits, score, conditions, offset=0.0):
    """Noise lowers the error on noisy audio, and raises it on clean audio above its lightest level. Gain only hurts."""
    p = {step.name: step.p for step in transforms.waveform.transforms}
    noise, luck = p.get("noise", 0), random.Random(f"{sorted(p.items())} {seed}").gauss(0, 0.003)
    shared = 0.5 + offset + 0.05 * ("gain" in p) + luck
    return {"error": ({"clean": shared + 0.06 * (noise > 0.5), "noisy": shared - 0.3 * noise}, False)}


def tune(*settings, **keywords):
    return library.tune(
        SMALL, {"candidates": ["noise", "gain"], "trainer": errors_of, "seeds": 2}, *settings, **keywords
    )


def parts(recipe):
    return {step.name: step for step in recipe.waveform.transforms}


def test_a_tune_finds_the_planted_truth_that_pitch_is_the_label_and_deployment_is_noisy(ablate, tmp_path):
    write_tones(tmp_path / "tones", clips=60)
    words = ["data=folder", "data.path=tones", "train.epochs=6", "data.valid_share=0.25", "conditions.reverberant=null"]
    words += ["candidates=[pitch,noise]", "pitch.p=1", "noise.snr_db=[0,15]", "conditions.noisy.snr_db=[0,5]"]
    ablate("tune", *words, "budget=26", "seeds=3")

    assert list(parts(Compose.load("results/tones-tune/recipe.yaml"))) == ["noise"]
    assert "pitch" not in parts(Compose.load("results/tones-tune/default.yaml"))
    table = pd.read_csv("results/tones-tune/confirmation.csv")
    assert list(table) == ["arm", "condition", "score", "gain", "low", "high"]
    assert set(table.arm) == {"baseline", "default", "recipe"}
    assert set(table.condition) == {"clean", "noisy", "mean"}
    assert table.set_index(["arm", "condition"]).gain["default", "noisy"] > 0

    runs = Store().runs("tones-tune")
    search, confirmation = ({run.seed for run in runs if run.split == split} for split in ("valid", "test"))
    assert sum(run.trains for run in runs) <= 26
    assert len(confirmation - search) == 3
    for run in runs:
        assert (run.params["level.noise"] > 0) == ("noise.snr_db" in run.params)
    assert "noise:level" in ablate("report").out
    shown = mlflow_table("tones-tune").query("`params.role` != 'report'")
    assert {"baseline", "default", "search"} <= set(shown["params.role"])
    assert all(name.startswith(f"{role} seed ") for name, role in shown[["name", "params.role"]].to_numpy())

    ablate("replay", "tones-tune", "recipe")
    ablate("report", "--scores", "results/tones-tune/runs.csv", "--metric", "accuracy", "--out", "again")
    assert pd.read_csv("again/confirmation.csv").gain.tolist() == pytest.approx(table.gain.tolist())


def test_a_usual_tune_is_a_probe_and_its_confirmation_and_a_script_can_start_from_that_recipe(capsys):
    write_tones(Path("tones"), clips=40)
    here = ["data=folder", "data.path=tones", "hydra.launcher.n_jobs=1", "seeds=2", "folds=1"]
    result = library.tune(here, "train.epochs=10")
    assert set(result.runs.phase) == {"confirm"}
    assert {"noise", "reverb", "gain"} <= parts(result.default).keys() <= {"noise", "reverb", "gain", "shift"}
    assert "left out pitch and speed" in " ".join(result.answer.split())
    assert "A first recipe, not yet confirmed, is in results/tones-tune/default.yaml" in capsys.readouterr().out
    assert library.load("tones-tune").answer == result.answer

    own = tune(budget=4, candidates=None, preset="results/tones-tune/default.yaml")
    assert own.default.waveform.to_config() == result.default.waveform.to_config()
    for words, cause in {"noise.p=0.9": "edit the file", "name=tones-tune": "would replace the preset"}.items():
        with pytest.raises(library.AblateError, match=cause):
            tune(words, candidates=None, preset="results/tones-tune/default.yaml")


@pytest.mark.parametrize("words", [[], ["noise.p=0.2,1"], ["target=clean"], ["guard.clean=0.01"], ["budget=75"]])
def test_only_the_usual_question_goes_without_a_search(words, monkeypatch):
    monkeypatch.setattr("ablate.commands.estimate.seconds_per_run", lambda *_: None)
    planned = library.tune("data.train_clips=10", "data.held_out_clips=10", words, dry_run=True).answer
    assert ("No search" in planned) == (not words)


def test_the_probes_stresses_are_no_part_of_what_the_pilot_and_the_search_go_by():
    result = library.tune(SMALL, candidates=["gain"], budget=7, seeds=2)
    assert np.isfinite(stored_plan(Store(), result.name).pilot.errors).all()


def test_a_part_whose_probe_failed_is_named_and_stays(monkeypatch):
    def fail_under_pitch(self, network, cases, transforms):
        if any(name.startswith("pitch") for name in cases):
            raise RuntimeError("out of memory")
        return score_stressed(self, network, cases, transforms)

    score_stressed = ReferenceTrainer.score_stressed
    monkeypatch.setattr(ReferenceTrainer, "score_stressed", fail_under_pitch)
    write_tones(Path("tones"), clips=40)
    result = library.tune(
        "data=folder", "data.path=tones", "hydra.launcher.n_jobs=1", "train.epochs=10", budget=5, folds=1
    )
    assert "pitch" in parts(result.default)
    assert "The probe failed for pitch." in " ".join(result.answer.split())


def test_trials_go_on_from_a_model_of_their_own_fold_and_the_confirmation_trains_from_scratch(monkeypatch):
    monkeypatch.setattr("ablate.experiment.length.FEWEST_FURTHER_STEPS", 1)
    write_tones(Path("tones"), clips=20)
    here = ["data=folder", "data.path=tones", "hydra.launcher.n_jobs=1", "conditions=null", "train.epochs=6"]
    result = library.tune(here, candidates=["noise"], folds=2, seeds=2, budget=14)
    by_role = {role: [run for run in result.records if run.params["role"] == role] for role in ("shared", "search")}
    shared = {run.fold: run.key for run in by_role["shared"]}
    assert {(run.fold, run.parent["key"]) for run in by_role["search"]} == set(shared.items()) and len(shared) == 2
    assert {run.config["train"]["epochs"] for run in by_role["search"]} == {1}
    assert {(run.parent, run.config["train"]["epochs"]) for run in result.records if run.split == "test"} == {(None, 6)}


def test_a_search_that_was_given_no_budget_stops_when_it_has_settled():
    result = tune()
    assert parts(result.recipe).keys() == {"noise"}
    assert len(result.records) < 50 and "unlikely to pay" in " ".join(result.answer.split())


def test_a_larger_budget_goes_on_from_a_smaller_one_and_a_guard_holds_the_recipe_back(capsys):
    first = tune(budget=16)
    assert parts(first.recipe).keys() == {"noise"}
    assert parts(first.recipe)["noise"].p > 0.5
    with pytest.raises(library.AblateError):
        tune("trainer.offset=text", budget=16)  # every run fails
    assert "replaces the result of demo-tune" in capsys.readouterr().out
    assert library.load("demo-tune").answer == first.answer

    second = tune(budget=22)
    searched = [{run.key for run in result.records if run.split == "valid"} for result in (first, second)]
    assert (len(searched[0]), len(searched[1])) == (10, 16)
    assert searched[0] < searched[1]

    guarded = tune({"guard.clean": 0.02}, budget=22, name="guarded")
    assert 0 < parts(guarded.recipe)["noise"].p < 0.5


def test_a_budget_too_small_to_search_confirms_the_preset_with_the_users_recordings():
    soundfile.write("hum.wav", np.random.default_rng(0).normal(0, 0.1, 8000), 8000)
    result = library.tune(SMALL, trainer=errors_of, budget=4, noises="hum.wav")
    assert "too small" in result.answer
    assert {run.split for run in result.records} == {"test"}
    preset = Compose.preset("keywords", noises="hum.wav")
    assert [step.to_config() for step in result.default.waveform.transforms] == preset.waveform.to_config()[
        "transforms"
    ]


def test_a_budget_of_time_is_planned_from_the_runs_and_gives_the_same_answer_again(monkeypatch):
    ticks = iter(range(0, 10**6, 60))
    monkeypatch.setattr("ablate.experiment.work.time", type("Clock", (), {"perf_counter": lambda: next(ticks)}))
    first = tune(budget="22m")  # each run takes a minute
    assert 16 <= len(first.records) <= 22
    assert tune(budget="22m").answer == first.answer


@pytest.mark.parametrize(("on_test", "advised"), [((1, -1), {"noise"}), ((1, 1), {"noise", "gain"}), ((-1, 0), set())])
def test_the_recipe_is_what_the_answer_advises(on_test, advised):
    def fit(transforms, seed, splits, score):
        used = {step.name for step in transforms.waveform.transforms}
        noise, gain = on_test if score == "test" else (1, -1)
        luck = random.Random(f"{sorted(used)} {seed}").gauss(0, 1e-4)
        return {"accuracy": (0.5 + 0.1 * (noise * ("noise" in used) + gain * ("gain" in used)) + luck, True)}

    result = tune(trainer=fit, budget=16)
    assert parts(result.recipe).keys() == parts(Compose.load("results/demo-tune/recipe.yaml")).keys() == advised
    assert parts(result.searched).keys() == {"noise"}
    replayed = (_find_run(Store(), "demo-tune", arm, None).parts for arm in ("recipe", "searched"))
    assert [{part["group"] for part in parts} for parts in replayed] == [advised, {"noise"}]
    assert Path("results/demo-tune/searched.yaml").exists() == (advised != {"noise"})


def test_alternatives_are_a_ladder_by_hand():
    listed = tune("noise=white", "noise.p=0.1,0.2,0.9", dry_run=True).answer
    assert [line.split(" on ")[1].split("%")[0] for line in listed.splitlines() if "SNR" in line] == ["10", "20", "90"]


def test_a_confirmation_lies_beside_its_tune_and_counts_as_another_use_of_the_test_split():
    first = tune(budget=16)
    written = {file: file.read_bytes() for file in first.files}
    again = library.confirm("demo-tune", "trainer.offset=0.1", "hydra.launcher.n_jobs=1")
    assert again.name == "demo-tune@trainer.offset=0.1"
    assert {file: file.read_bytes() for file in first.files} == written
    assert Path("results", again.name, "confirmation.csv").exists()
    np.testing.assert_allclose(again.confirmation.score, first.confirmation.score + 0.1)
    assert "as tuned: it helps" in again.answer
    rebuilt = library.load("demo-tune", clips=2)
    assert "trainer.offset=0.1: it helps" in rebuilt.answer
    assert rebuilt.reports[""].files["report.html"].count("<audio") == 4
    assert "http" not in rebuilt.reports[""].files["report.md"]  # a local UI is seldom running
    assert again.recipe.to_config() == first.recipe.to_config()
    assert Store().test_uses(first.records[0].about["test_split"]) == 2

    other = library.confirm("demo-tune", "hydra.launcher.n_jobs=1", trainer=partial(errors_of, offset=0.2))
    np.testing.assert_allclose(other.confirmation.score, first.confirmation.score + 0.2)
    repeated = library.confirm("demo-tune", "hydra.launcher.n_jobs=1")
    assert {run.seed for run in repeated.records} == {1002, 1003}  # the tune had 1000 and 1001
    assert Store().test_uses(first.records[0].about["test_split"]) == 4

    refused = {"name=demo-tune": "would replace", "noise=pink": "own recipes"}
    refused |= dict.fromkeys(["train.epochs=40", "model=conv_clip"], "no effect on your own trainer")
    for words, cause in refused.items():
        with pytest.raises(library.AblateError, match=cause):
            library.confirm("demo-tune", words)


def test_confirming_on_changed_data_says_so_and_tests_no_clip_that_served_the_search(monkeypatch):
    tested, served = {"before": set(), "after": set()}, set()

    def fit(transforms, seed, splits, score):
        names = {name: {Path(clip.name).name for clip in split.clips} for name, split in splits.items()}
        if (stage := os.environ["STAGE"]) == "before":
            served.update(names["train"], names["valid"])
        tested[stage].update(names["test"])
        return {"accuracy": (0.5 + 0.1 * len(transforms.waveform.transforms) + seed % 5 / 99, True)}

    write_noises(f"clips/{'ab'[clip % 2]}/{clip}.wav" for clip in range(60))
    monkeypatch.setenv("STAGE", "before")
    here = {"hydra.launcher.n_jobs": 1, "trainer": fit, "seeds": 2}
    library.tune(here, "data=folder", "data.path=clips", candidates=["gain"], conditions=None, budget=4)
    for clip in range(0, 10, 2):
        Path(f"clips/a/{clip}.wav").rename(f"clips/b/{clip}.wav")
    monkeypatch.setenv("STAGE", "after")
    for change in (["data.seed=1"], ["data.seed=2", "data.sample_rate=16000"]):
        result = library.confirm("clips-tune", here, "data.test_share=0.45", change)
        assert tested["after"] and not tested["after"] & served
        assert "other data" in [caution.kind for caution in result.reports[""].decision.cautions]


def test_a_confirmation_splits_the_data_by_the_rules_of_its_tune():
    write_noises(f"clips/{'ab'[clip % 2]}/{clip}.wav" for clip in range(20))
    here = {"hydra.launcher.n_jobs": 1, "conditions.reverberant": None, "trainer": errors_of}
    Path("conf/data").mkdir(parents=True)
    (option := Path("conf/data/mine.yaml")).write_text("_target_: ablate.data.load_files\npath: clips\nrules: 1")
    tuned = library.tune(here, "data=mine", candidates=["gain"], budget=4, config_dir="conf")
    option.write_text(option.read_text().replace("1", "2"))
    assert library.confirm("clips-tune", here, seeds=2).records[0].data == tuned.records[0].data


def test_the_usual_candidates_include_every_part_of_the_preset(capsys):
    library.tune(SMALL, trainer=errors_of, preset="speech", dry_run=True)
    assert "Candidates: gain, mixup, noise, pitch, reverb, shift, specaug, speed, tempo\n" in capsys.readouterr().out
