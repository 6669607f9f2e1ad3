"""A metric with a unit of its own is never shown in points."""

import re

import pandas as pd
import pytest

from ablate.report import build
from tests.simulated import changed, simulate, tuned


@pytest.mark.parametrize(
    ("study", "words", "plot"),
    [
        (simulate(), r"a gain of \+0\.\d+ years", "effects"),
        (tuned(guards={"clean": 0.25}), "loss of 0.250 years", "gains"),
    ],
    ids=["study", "tune"],
)
def test_gains_margins_and_guards_are_in_the_unit(study, words, plot):
    runs = study.evidence.measured.runs.rename(columns={"accuracy": "mae"})
    report = build(changed(study, runs=runs, per_class=pd.DataFrame(), metric="mae", percent=False, unit="years"))
    for text in (report.text, report.to_latex(), report.files["report.md"], report.files["report.html"]):
        assert "in years" in " ".join(text.split()) and not re.search(r"\bpoints\b(?!=)", text)
    assert re.search(words, " ".join(report.text.split()))
    assert "gain in mae, years" in report.files[f"{plot}.svg"]


def test_the_unit_stays_text(study):
    report = build(changed(study, percent=False, unit="<b>$_"))
    assert "<b>$_" not in report.files["report.html"] + report.files["report.md"] + report.to_latex()
