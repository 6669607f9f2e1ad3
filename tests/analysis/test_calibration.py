import runpy
from pathlib import Path

import pytest

STUDIES = 100
ROWS = list(runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "calibrate"))["rows"]())


@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row.situation}, {row.design.name}, seeds {row.seeds}")
def test_simulated_studies_meet_the_requirement(row):
    assert row.meets(row.rate(STUDIES), STUDIES)
