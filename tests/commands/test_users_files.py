"""Nothing of the user's is replaced or deleted, and their names stay as typed."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from ablate.tracking import Store
from tests.commands.projects import write_noises

TRAINER = """
def train(transforms, seed, splits, score):
    return {"accuracy": (0.5 + 0.2 * len(transforms.waveform.transforms) + seed % 3 / 99, True)}
"""
QUICK = ["trainer._target_=quick.train", "gain=mild", "seeds=1", "conditions=null", "folds=1"]


@pytest.fixture(autouse=True)
def _trainer(working_folder):
    Path("quick.py").write_text(TRAINER)


def write_clips(folder, seed, clips=6):
    write_noises((f"{folder}/{label}/{clip}.wav" for label in "ab" for clip in range(clips)), seed)


def test_other_data_in_a_folder_of_the_same_name_gets_another_name(ablate):
    def name_for(path):
        return ablate("study", *QUICK, "data=folder", f"data.path={path}").out.split("ablate ui ")[1].strip()

    write_clips("birds/clips", seed=0)
    write_clips("words/clips", seed=1)
    assert name_for("birds/clips") == "clips"
    report = Path("results/clips/runs.csv").read_text()
    assert name_for("words/clips") == "clips-2"
    assert Path("results/clips/runs.csv").read_text() == report

    shutil.move("words", "moved")
    assert name_for("moved/clips") == "clips-2"
    write_clips("birds/clips", seed=0, clips=7)
    assert name_for("birds/clips") == "clips"


def test_no_command_replaces_a_file_that_it_did_not_write(ablate):
    ablate("study", *QUICK)
    ablate("train", "gain=mild", "name=one")
    mine = [Path(name) for name in ("mine/recipe.yaml", "results/next/runs.csv", "page.html", "replay.npy")]
    for file in [*mine, Path("results/demo/recipe.yaml")]:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("by hand")
    for command in (
        ["report", "demo", "--out", "mine"],
        ["report", "demo"],
        ["study", *QUICK, "name=next"],
        ["preview", "gain=mild", "--out", "page.html"],
        ["replay", "one", "gain"],
    ):
        assert "did not write" in ablate(*command, status=2).err
    assert {file.read_text() for file in [*mine, Path("results/demo/recipe.yaml")]} == {"by hand"}
    assert "next" not in Store().names()


def test_a_folder_named_like_an_interpolation_stays_as_typed(ablate, monkeypatch):
    monkeypatch.setenv("SECRET", "hunter2")
    write_clips("x${oc.env:SECRET}", seed=0)
    shown = ablate("study", *QUICK, "data=folder", "data.path=x${oc.env:SECRET}").out
    assert os.listdir("results") == ["x${oc.env:SECRET}"]  # noqa: PTH208
    assert "hunter2" not in shown + Path("results/x${oc.env:SECRET}/report.md").read_text()


@pytest.mark.real_launcher
def test_hydra_cannot_move_the_runs_to_another_folder(ablate, monkeypatch):
    monkeypatch.delenv("ABLATE_HOME")
    assert "4 runs trained" in ablate("study", *QUICK, "hydra.job.chdir=true").out


def test_a_round_that_brings_nothing_back_stops_the_study(ablate, monkeypatch):
    monkeypatch.setattr("ablate.tracking.outbox.Outbox.put", lambda *_: None)
    assert "2 of 2 runs ended without leaving a result" in ablate("study", *QUICK, status=2).err


def test_a_design_of_the_users_is_reported_again_and_a_group_may_end_in_a_number(ablate, working_folder):
    for name, text in {
        "own.py": "from ablate.designs import Singles\nclass Mine(Singles):\n    name = 'mine'",
        "design/mine.yaml": "_target_: own.Mine",
        "eq_3/idle.yaml": "_target_: ablate.augment.Gain\ngain_db: 0",
    }.items():
        Path("conf", name).parent.mkdir(parents=True, exist_ok=True)
        Path("conf", name).write_text(text)
    ablate("study", "--config-dir", "conf", *QUICK, "design=mine", "eq_3=idle")
    report = Path("results/demo/report.md").read_text()
    assert "eq_3 seldom or never changed" in report.replace("\\", "")
    del sys.modules["own"]
    ablate("report", "demo")
    assert Path("results/demo/report.md").read_text() == report
