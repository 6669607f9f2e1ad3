"""The design that docs/extending.md shows, which ablate itself knows nothing of."""

import re
from pathlib import Path

import pandas as pd
import pytest

from ablate import report
from tests.simulated import simulate

PLANTED = {"clean": {"a": 0.1, "b": -0.05, "c": 0}, "noisy": {"a": 0.1, "b": 0.05}}


@pytest.fixture(scope="module")
def ladder():
    page, names = (Path(__file__).parents[2] / "docs/extending.md").read_text(), {}
    exec(re.search(r"## A design.*?```python\n(.*?)```", page, re.S)[1], names)
    return names["Ladder"]


def test_its_report_has_its_gains_and_its_words(ladder):
    built = report.build(simulate(ladder(), PLANTED))
    gains = built.effects.set_index(["condition", "arm"])["gain"]
    assert gains["clean"].to_dict() == pytest.approx(PLANTED["clean"], abs=0.015)
    assert gains["noisy", "b"] == pytest.approx(0.05, abs=0.015)
    page = built.files["report.md"]
    assert "The dashed line is the stack before it" in page and "over the baseline" not in page
    assert all(ladder.comparison.meaning in " ".join(text.split()) for text in (page, built.text, built.to_latex()))
    assert built.recipe == "a"


def test_more_seeds_go_to_the_two_sides_of_its_unclear_gain(ladder):
    study = simulate(ladder(), {"clean": {"a": 0.3, "b": -0.2, "c": 0}}, sigma=0.02, question={"seeds": "auto"})
    runs = study.evidence.measured.runs
    assert runs.query("phase == 'search'").value_counts("arm").to_dict() == {
        "baseline": 3,
        "a": 3,
        "a+b": 10,
        "a+b+c": 10,
    }


@pytest.mark.parametrize("name", ["ladder", "factorial"])
def test_its_table_of_runs_is_never_compared_otherwise_in_silence(ladder, tmp_path, name):
    study = simulate(type("Named", (ladder,), {"name": name})(), PLANTED)
    report.write(study, tmp_path)
    for _ in range(2):  # the second time from the runs.csv of the first
        summary = report.write(report.study_from_table(tmp_path / "runs.csv", "accuracy"), tmp_path)
        assert f"These verdicts are not those of the design that chose the runs, {name}." in " ".join(
            summary.text.split()
        )
    told = report.build(report.study_from_table(tmp_path / "runs.csv", "accuracy", comparison=ladder.comparison))
    pd.testing.assert_frame_equal(told.effects, report.build(study).effects)
    assert "not those of the design" not in told.text
