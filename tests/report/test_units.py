"""A metric with a unit of its own is never shown in points."""

import re
from dataclasses import replace

from ablate.report import build, build_tune
from tests.report.test_tune import tuned

IN_YEARS = {"metric": "mae", "percent": False, "units": {"mae": "years"}}


def forms(report):
    pages = {name: text for name, text in report.files.items() if name.startswith("report")}
    every = {"terminal": report.text, "latex": report.to_latex(), "notebook": report.notebook_html(), **pages}
    return {name: " ".join(text.split()) for name, text in every.items()}


def test_a_study_gives_gains_and_margins_in_the_unit(study):
    runs = study.runs.rename(columns={"accuracy": "mae"})
    report = build(replace(study, runs=runs, examples={}, per_class=study.per_class[:0], **IN_YEARS))
    for name, text in forms(report).items():
        assert "in years" in text, name
        assert not re.search(r"\bpoints\b(?!=)", text), name
    assert re.search(r"from 0\.\d+ years to 0\.\d+ years: a gain of \+0\.\d+ years", forms(report)["terminal"])
    assert re.search(r"worth having: 0\.\d+ years", report.files["report.md"])
    assert "gain in mae, years" in report.files["effects.svg"]


def test_a_tune_gives_gains_and_guards_in_the_unit():
    tuning = tuned(guards={"clean": 0.25})
    report = build_tune(replace(tuning, runs=tuning.runs.rename(columns={"accuracy": "mae"}), **IN_YEARS))
    for name, text in forms(report).items():
        assert "Gains are in years" in text, name
        assert name == "latex" or "a loss of 0.250 years" in text, name
        assert not re.search(r"\bpoints\b(?!=)", text), name
    assert "validation mean mae, years" in report.files["search.svg"]


def test_the_unit_belongs_to_its_metric_and_stays_text(study):
    assert "years" not in build(replace(study, percent=False, units={"mae": "years"})).text
    report = build(replace(study, percent=False, units={"accuracy": "<b>$_"}))
    assert "<b>$_" not in report.files["report.html"] + report.files["report.md"] + report.to_latex()
