"""Every later version must open what an earlier one stored. scripts/store-fixture makes the archives."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
import yaml

from ablate.augment import Compose
from ablate.experiment.identity import defaults_of
from ablate.records import FORMAT
from ablate.tracking import Store

STORED = Path(__file__).with_name("stored")
MAY_CHANGE = ["question", "low", "high", "added_low", "added_high", "verdict", "more_seeds"]  # gains stay


def unpack(archive):
    from mlflow.db import commands

    shutil.unpack_archive(STORED / f"{archive}.zip")
    database = f"sqlite:///{Path('mlflow.db').absolute()}"
    commands.main(["upgrade", database], standalone_mode=False)  # as a newer MLflow asks


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_study_stored_in_any_format_gives_its_report_and_recipe(ablate, version):
    unpack(f"format-{version}")
    ablate("report", "stored", "--out", "again")

    columns = ["arm", "seed", "phase", "condition", "status", "accuracy"]
    then, now = (pd.read_csv(f"{folder}/runs.csv")[columns] for folder in ("results/stored", "again"))
    assert set(then.phase) == {"search", "confirm"}
    pd.testing.assert_frame_equal(now, then)

    recipe = Compose.load("again/recipe.yaml")
    clips = np.full((16, 8000), 0.1, dtype=np.float32)
    assert not np.array_equal(recipe.waveform(clips, sample_rate=8000), clips)


def test_released_designs_sweeps_failures_and_single_runs_open_whole(ablate):
    unpack("format-1-kinds")
    then = tables()
    assert len(then) == 9
    ablate("report", "factorial", status=1)  # one of its arms has failed runs
    ablate("report", "grid")
    assert_hold_the_same(tables(), then)
    for recipe in Path("results").glob("*.earlier-1/recipe.yaml"):
        assert Path(str(recipe).replace(".earlier-1", "")).read_text() == recipe.read_text()

    assert {run.config["data"]["rules"] for run in Store().runs("single")} == {1}
    ablate("replay", "single", "noise", "--example", "3", "--out", "again.wav")
    np.testing.assert_allclose(soundfile.read("again.wav")[0], soundfile.read("replay.wav")[0], atol=1e-6)


def test_released_tunes_confirmations_scripts_and_folds_open_whole(ablate):
    unpack("format-1-tunes")
    then, picks = tables(), {path.parent: path.read_text() for path in Path("results").glob("*/recipe.yaml")}
    assert (len(then), len(picks)) == (12, 4)
    for folder, pick in picks.items():
        ablate("report", folder.name)
        assert pick in [file.read_text() for file in folder.glob("*.yaml") if file.stem in ("recipe", "searched")]
    assert_hold_the_same(tables(), {path: table for path, table in then.items() if path.stem != "parts"})


def test_a_released_tune_can_be_confirmed_again(ablate):
    unpack("format-1-files")  # of audio files, since each kind of processor rounds the demo's samples in its own way
    assert "as tuned" in ablate("confirm", "tuned", "train.epochs=5", "seeds=2", "hydra.launcher.n_jobs=1").out


def tables():
    return {path: pd.read_csv(path) for path in Path("results").glob("*/*.csv") if ".earlier" not in str(path)}


def assert_hold_the_same(now, then):
    for path, before in then.items():
        kept = before.columns.difference(MAY_CHANGE)
        assert set(before) <= set(now[path])
        pd.testing.assert_frame_equal(now[path][kept], before[kept], rtol=1e-6, obj=str(path))


@pytest.mark.parametrize("path", sorted(STORED.glob("*.yaml")), ids=lambda path: path.stem)
def test_a_released_recipe_loads_and_saves_as_it_was(path):
    saved, released = yaml.safe_load(Compose.load(path).to_yaml(path.parent)), yaml.safe_load(path.read_text())
    for now, before in zip(saved.pop("transforms"), released.pop("transforms"), strict=True):
        assert now == before | _added_since(now, before)
    assert saved == released


def _added_since(now, before):
    """The arguments that a class has gained, at their defaults."""
    return {key: defaults_of(now["_target_"])[key] for key in now.keys() - before.keys()}
