"""The manual's figures are those of the published files."""

import re
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("page", ["README.md", "docs/results.md"])
def test_the_field_table_is_the_benchmarks(page):
    table = re.search(r"^\| set-up \|.*\n.*\n((?:\|.*\n)+)", (ROOT / page).read_text(encoding="utf-8"), re.MULTILINE)
    published = pd.read_csv(ROOT / "results/field.csv", index_col="arm").groupby("setup", sort=False)
    for line, (_, arms) in zip(table[1].splitlines(), published, strict=True):
        errors = [f"{arms.error[arm]:.1f}" for arm in ("none", "audiomentations", "released", "advice")]
        errors[-1] = "no recipe" if arms.note["advice"] == "chance" else errors[-1]
        assert [cell.strip(" *") for cell in line.split("|")[2:-1]] == [*errors, f"{arms.minutes['advice']:.1f}"]


def test_the_readmes_answer_is_the_published_tunes():
    answer = re.search(r"```text\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.DOTALL)[1]
    assert " ".join(answer.split()) in (ROOT / "results/fsdd/report.md").read_text(encoding="utf-8").replace("**", "")
