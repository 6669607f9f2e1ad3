"""A run may go on from a kept model, or only score one. Losing the weights costs time, and no result."""

import re
import shutil
from pathlib import Path

import pytest
import torch

from ablate.commands.calls import engine_call
from ablate.config.reading import study_spec
from ablate.errors import InputError
from ablate.experiment.arms import Arm
from ablate.experiment.jobs import Request
from ablate.experiment.loop import Experiment
from ablate.experiment.plan import Plan
from ablate.files import work_folder
from ablate.training import kept
from tests.conftest import SMALL

BASELINE = Arm("baseline", ())


def follow(strategy, *words):
    with engine_call("study", [*SMALL, "conditions=null", "train.epochs=3", *words], {}) as composer:
        experiment = Experiment(study_spec(composer), Plan("run"))
        experiment.conduct_unpublished([strategy])
    return [experiment.results[entry.key] for entry in experiment.plan.runs]


def test_a_kept_model_scores_as_it_did_and_goes_on_alike_after_its_weights_are_lost(
    working_folder, new_database, monkeypatch
):
    def family(experiment):
        yield [first := Request(BASELINE, 0, keeps_model=True)]
        if loses_weights:
            shutil.rmtree(work_folder("models"))
        yield [Request(BASELINE, 0, parent=first, trains=False), Request(BASELINE, 1, parent=first)]

    loses_weights = False
    first, scored, continued = follow(family)
    assert scored.scores == first.scores and not scored.curves
    assert continued.curves["loss"][0] < first.curves["loss"][0]

    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{working_folder}/other.db")
    shutil.copy(new_database, "other.db")
    loses_weights = True
    assert [(run.scores, run.curves.get("loss")) for run in follow(family)] == [
        (run.scores, run.curves.get("loss")) for run in (first, scored, continued)
    ]


def test_a_model_is_never_scored_on_a_fold_that_it_trained_on(working_folder):
    def leak(experiment):
        yield [Request(BASELINE, 0, fold=1, parent=Request(BASELINE, 0, fold=0), trains=False)]

    with pytest.raises(InputError, match="its parent's fold"):
        follow(leak, "folds=2")


def test_kept_weights_stay_within_their_bound_and_damaged_ones_count_as_lost(tmp_path, monkeypatch):
    monkeypatch.setenv("ABLATE_HOME", str(tmp_path))
    monkeypatch.setenv("ABLATE_KEPT_MB", "1")
    for key in "abc":
        kept.keep(key, {"weight": torch.zeros(100_000)})
    kept.keep("too large", {"weight": torch.zeros(300_000)})
    assert [key for key in ("a", "b", "c", "too large") if kept.fetch(key)] == ["b", "c"]
    (tmp_path / "models/c.pt").write_bytes((tmp_path / "models/c.pt").read_bytes()[:-1])
    assert kept.fetch("c") is None


def test_the_strategy_that_the_manual_shows_runs(working_folder):
    page = (Path(__file__).parents[2] / "docs/architecture.md").read_text(encoding="utf-8")
    exec(re.search(r"## A strategy.*?```python\n(.*?)```", page, re.S)[1], names := {})
    seeds = names["result"].runs.groupby(["phase", "arm"]).seed.nunique()
    assert (sorted(seeds["search"]), list(seeds["confirm"])) == ([1, 3, 3], [2, 2])
