"""Every later version must open what an earlier one stored. scripts/store-fixture makes the archives."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ablate.augment import Compose
from ablate.records import FORMAT


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_study_stored_in_any_format_gives_its_report_and_recipe(ablate, version):
    from mlflow.db import commands

    shutil.unpack_archive(Path(__file__).parent / f"stored/format-{version}.zip")
    commands.main(
        ["upgrade", f"sqlite:///{Path('mlflow.db').absolute()}"], standalone_mode=False
    )  # a newer MLflow asks
    ablate("report", "stored", "--out", "again")

    columns = ["arm", "seed", "phase", "condition", "status", "accuracy"]
    then, now = (pd.read_csv(f"{folder}/runs.csv")[columns] for folder in ("results/stored", "again"))
    assert set(then.phase) == {"search", "confirm"}
    pd.testing.assert_frame_equal(now, then)

    recipe = Compose.load("again/recipe.yaml")
    clips = np.full((16, 8000), 0.1, dtype=np.float32)
    assert not np.array_equal(recipe.waveform(clips, sample_rate=8000), clips)
