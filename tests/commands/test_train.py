from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
import yaml

from ablate.experiment.work import setup_of
from ablate.tracking import Store
from tests.commands.projects import mlflow_table


def test_one_run_is_stored_with_its_parameters_and_can_be_replayed(ablate):
    words = ["noise=white", "noise.snr_db=12", "noise.p=1", "seed=1", "name=one"]
    assert "reverberant" in ablate("train", *words).out
    (run,) = Store().runs("one")
    assert (run.arm, run.seed, run.params["noise.snr_db"]) == ("noise", 1, 12)
    assert "(reused)" in ablate("train", *words).out

    ablate("replay", "one", "noise", "--seed", "1", "--example", "17")
    clean = setup_of(run).corpus.splits["train"].audio(17)
    added = soundfile.read("replay.wav")[0] - clean
    assert 10 * np.log10(np.mean(clean**2) / np.mean(added**2)) == pytest.approx(12, abs=0.1)
    assert np.load("replay.npy").shape[1] == run.config["features"]["bins"]


@pytest.mark.real_launcher
def test_a_sweep_gives_an_override_to_the_arms_that_have_the_key(ablate):
    words = ["noise=none,white", "-m", "noise.p=0.5", "gain=none,mild", "name=grid"]
    assert "4 runs trained" in ablate("train", *words, "seed=0").out
    assert {run.arm: run.params.get("noise.p") for run in Store().runs("grid")} == {
        "baseline": None,
        "gain": None,
        "noise": 0.5,
        "gain+noise": 0.5,
    }
    cells = mlflow_table("grid").groupby(["params.noise", "params.gain"], dropna=False).size()
    assert set(cells.index) == {(noise, gain) for noise in ("none", "white") for gain in ("none", "mild")}
    assert "4 runs trained, 4 reused" in ablate("train", *words, "seed=0,1").out
    ablate("report", "grid", "--target", "noisy", "--metric", "macro_f1", "--out", "again")
    assert len(pd.read_csv("again/interactions.csv").query("condition == 'noisy'")) == 1


def test_a_sweep_never_pools_runs_that_differ_in_more_than_augmentation(ablate):
    ablate("train", "-m", "gain=none,mild", "train.learning_rate=0.01,0.001", "name=grid")
    folders = sorted(Path("results").iterdir())
    assert [folder.name for folder in folders] == ["grid@train.learning_rate=0.001", "grid@train.learning_rate=0.01"]
    for folder in folders:
        assert sorted(pd.read_csv(folder / "runs.csv").query("condition == 'clean'")["arm"]) == ["baseline", "gain"]


@pytest.mark.parametrize(("task", "metric"), [("asr", "wer"), ("events", "event_f1"), ("speaker", "eer")])
def test_every_task_trains_on_its_demo_with_all_its_candidates(ablate, task, metric):
    usual = yaml.safe_load(ablate("study", f"task={task}", "--cfg", "job").out)["task"]["candidates"]
    ablate("train", f"task={task}", "name=all", *(f"{group}={option}" for group, option in usual.items()))
    (run,) = Store().runs("all")
    assert set(run.changed) == set(usual)
    assert all(np.isfinite(scores[metric]) for scores in run.scores.values())


def test_three_speeds_export_one_copy_of_each(ablate):
    ablate("export", "--three-speeds", "task=asr", "--out", "my copies")
    rows = pd.read_json("my copies/manifest.jsonl", lines=True)
    seconds = rows.pivot(index="original", columns="copy", values="duration")
    assert np.allclose(seconds.div(seconds[1], axis=0), [1 / 0.9, 1, 1 / 1.1], atol=1e-3)
    assert (rows.groupby("original")["text"].nunique() == 1).all()
