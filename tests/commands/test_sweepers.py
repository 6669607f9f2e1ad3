import re
import shlex
import threading
from pathlib import Path

import pytest

from ablate import train
from ablate.tracking import Store

PAGE = (Path(__file__).parents[2] / "docs/running.md").read_text(encoding="utf-8")


def test_optuna_tunes_a_strength_by_the_validation_score_as_the_docs_show(ablate):
    pytest.importorskip("optuna")
    example = re.search(r"^ablate (train -m hydra/sweeper=optuna .*?)^```", PAGE, re.DOTALL | re.MULTILINE)[1]
    printed = ablate(*shlex.split(example.replace("\\\n", "").replace("n_trials=20", "n_trials=3"))).out
    scores = {run.params["noise.p"]: run.scores["noisy"]["accuracy"] for run in Store().runs("tuned")}
    assert len(scores) == 3
    best, value = (float(re.search(rf"{key}: (\S+)", printed)[1]) for key in ("noise.p", "best_value"))
    assert value == scores[best] == max(scores.values())


def test_a_sweeper_refuses_an_object_that_cannot_reach_a_cluster_before_it_submits(working_folder):
    pytest.importorskip("optuna")
    pytest.importorskip("submitit")
    lock = threading.Lock()

    def fit(transforms, seed, splits, score):
        with lock:
            return {"accuracy": (0.5, True)}

    words = ["hydra/sweeper=optuna", "hydra/launcher=submitit_local", "hydra.sweeper.direction=maximize"]
    with pytest.raises(TypeError, match="cannot be sent to workers"):
        train(*words, "noise=white", "noise.p=interval(0,1)", "data.train_clips=10", trainer=fit, multirun=True)
