import re
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

STUDIES = 100
QUICK = "5 folds|split of 8|shared 0.7σ|runs fail|excess of -4"  # the script has the other situations
SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "calibrate"))


@pytest.mark.parametrize(
    "row",
    [row for row in SCRIPT["rows"]() if row.required and row.seeds != "auto" and re.search(QUICK, row.situation)],
    ids=lambda row: f"{row.situation}, {row.design.name}, seeds {row.seeds}",
)
def test_simulated_studies_meet_the_requirement(row):
    assert row.meets(row.rate(STUDIES), STUDIES)


def test_real_runs_are_dealt_into_identical_arms(tmp_path, capsys):
    scores = np.random.default_rng(0).binomial(1000, 0.8, size=45) / 1000
    runs = {"arm": "baseline", "phase": "search", "status": "finished", "condition": "clean", "accuracy": scores}
    pd.DataFrame(runs).to_csv(tmp_path / "runs.csv")
    SCRIPT["deal_real_runs"](tmp_path / "runs.csv", "accuracy", deals=300, seed=0)
    assert float(re.search(r"9 arms, a false verdict in (\S+)%", capsys.readouterr().out)[1]) <= 5
