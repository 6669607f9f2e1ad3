"""The examples of docs/extending.md, written into a folder outside the package and run there."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
import soundfile

from ablate.tracking import Store

PAGE = (Path(__file__).parents[2] / "docs/extending.md").read_text(encoding="utf-8")


@pytest.fixture
def follow(ablate):
    def section(title, *more, name="demo"):
        text = PAGE.split(f"\n## {title}\n")[1].split("\n## ")[0]
        for file, content in re.findall(r"```(?:python|yaml)\n# (\S+)\n(.*?)```", text, re.DOTALL):
            Path(file).parent.mkdir(parents=True, exist_ok=True)
            Path(file).write_text(content)
        for command, words in re.findall(r"^ablate (\w+) (.*)", text, re.MULTILINE):
            ablate(command, *shlex.split(words), *(["seeds=2"] if command == "study" else []), *more)
        return Store().runs(name), Path(f"results/{name}/report.md").read_text()

    return section


def test_a_users_encoder_is_trained_and_named_in_the_report(follow):
    runs, report = follow("A model")
    assert {run.params["model.width"] for run in runs} == {32}
    assert "my_model.Encoder" in report.replace("\\", "")


def test_a_users_trainer_scores_the_conditions(follow):
    runs, report = follow("A trainer")
    assert all(set(run.scores) == {"clean", "noisy", "reverberant"} for run in runs)
    assert len({run.scores["noisy"]["accuracy"] for run in runs}) > 1
    assert "my_trainer.train" in report.replace("\\", "")


def test_a_users_transform_is_a_candidate_like_any_other(follow):
    runs, _ = follow("A transform")
    assert {run.arm for run in runs} == {"baseline", "noise", "overdrive", "noise+overdrive"}
    assert all(0.2 < run.changed["overdrive"] < 0.8 for run in runs if "overdrive" in run.arm)
    assert "<b>overdrive</b>" in Path("preview.html").read_text()


def test_a_users_task_with_its_own_kind_of_label_is_reported_in_its_own_units(follow):
    for clip in range(20):
        soundfile.write(f"{clip}.wav", np.random.default_rng(clip).normal(0, 0.1, 2000), 8000)
    Path("voices.csv").write_text("path,age\n" + "".join(f"{clip}.wav,{20 + clip}\n" for clip in range(20)))
    runs, report = follow("A task", "gain=mild", "conditions=null", "name=age", name="age")
    assert all(10 < run.scores["clean"]["mae"] < 40 for run in runs)
    assert not re.search(r"\d{4}\.\d%", report)
