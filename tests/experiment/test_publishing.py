"""Only a finished result replaces one, and the one before stays recoverable."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

import pytest

import ablate

pytestmark = pytest.mark.usefixtures("working_folder")

SMALL = {"hydra.launcher.n_jobs": 1, "conditions": None, "data.train_clips": 10, "data.held_out_clips": 10, "seeds": 2}


def fit(transforms, seed, splits, score):
    if os.environ.get("FAULT") == score:
        raise RuntimeError("the toy broke")
    return {"accuracy": (0.5 + 0.2 * len(transforms.waveform.transforms) + seed % 3 / 99, True)}


def contents(folder):
    return {file.name: file.read_bytes() for file in Path(folder).glob("[!.]*")}


@pytest.mark.parametrize(("command", "settings"), [(ablate.study, {}), (ablate.tune, {"budget": 4})])
def test_a_result_outlives_a_repeat_that_fails_and_the_loss_of_its_store(command, settings, new_database, monkeypatch):
    def run(candidate):
        return command(SMALL, settings, candidates=[candidate], trainer=fit, name="mine")

    first = run("gain")
    files = contents("results/mine")
    monkeypatch.setenv("FAULT", "test")
    with suppress(ablate.AblateError):  # if no run at all finishes
        assert run("noise").recipe is None
    assert contents("results/mine") == files and ablate.load("mine").recipe.to_config() == first.recipe.to_config()

    monkeypatch.delenv("FAULT")
    shutil.copy(new_database, "other.db")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///other.db")
    assert run("noise").recipe.transforms[0].name == "noise"
    assert contents("results/mine.earlier-1") == files
