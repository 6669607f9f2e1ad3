"""Simulated studies with planted effects, in the form that the command hands to the report."""

import math
import zlib

import numpy as np
import pandas as pd
import pytest

from ablate import designs
from ablate.analysis import parts_of
from ablate.report import Study

PLANTED = {
    "clean": {"speed": 0.06, "specaug": 0.04, "pitch": -0.07, "noise": -0.04, "gain": 0, "reverb": 0.005},
    "noisy": {"noise": 0.15, "pitch": -0.05},
}
EXAMPLES = 400


def simulate(design=None, planted=PLANTED, failing=(), sigma=0.008, question=None, **fields):
    design = design or designs.Forward()
    question = designs.Question(tuple(planted["clean"]), **(question or {}))
    rows, examples = [], {}
    table = pd.DataFrame(columns=["arm", "seed", "phase", "score"])
    while runs := design.next_runs(question, table):
        for run in runs:
            random = np.random.default_rng(zlib.crc32(repr(run).removeprefix("Planned").encode()))
            failed = (run.arm, run.seed) in failing
            for condition, effects in planted.items():
                gain = sum(effects.get(part, 0) for part in parts_of(run.arm))
                score = (0.75 if condition == "clean" else 0.55) + gain + random.normal(0, sigma)
                rows.append(
                    {
                        **vars(run),
                        "split": "test" if run.phase == "confirm" else "valid",
                        "condition": condition,
                        "status": "failed" if failed else "finished",
                        "error": "FloatingPointError: diverged" if failed else "",
                        "link": f"https://mlflow.example/#/experiments/1/runs/{len(rows)}",
                        "accuracy": math.nan if failed else score,
                    }
                )
                if run.phase == "confirm" and not failed:
                    examples.setdefault((run.arm, run.seed), {}).update(_examples(condition, score))
        every = pd.DataFrame(rows)
        table = every[every["condition"] == "clean"].rename(columns={"accuracy": "score"})
    finished = table.dropna(subset="score")[["arm", "seed", "phase", "score"]]
    given = {
        "name": "digits",
        "metric": "accuracy",
        "higher_is_better": True,
        "target": "clean",
        "conclusion": design.conclude(question, table),
        "runs": every,
        "curves": pd.concat(
            finished.assign(epoch=epoch, score=finished["score"] * (1 - 0.3**epoch)) for epoch in range(1, 9)
        ),
        "per_class": pd.concat(finished.assign(condition="clean", label=label) for label in ("yes", "no", "stop")),
        "examples": examples,
        "changed": dict.fromkeys(question.candidates, 0.6),
        "parameters": {name: {"p": 0.6} for name in question.candidates},
        "settings": {"data.sample_rate": 8000, "train.epochs": 8},
        "trivial_score": 0.1,
        "data": ["train: 1,500 clips", "valid: 400 clips"],
        "model": "ablate.tasks.ConvEncoder",
        "percent": True,
        "command": "ablate study data=fsdd seeds=5",
        "study_command": "ablate study data=fsdd",
        "train_commands": {
            arm: " ".join(["ablate train data=fsdd", *(f"{part}=usual" for part in parts_of(arm))])
            for arm in finished["arm"]
        },
        "sample_rate": 8000,
        "recipe_path": "results/digits/recipe.yaml",
        "recipes_tested": 1,
        "epochs_multiple": 3,
    }
    return Study(**given | fields)


def _examples(condition, score):
    right = np.arange(EXAMPLES)[:, None] < score * EXAMPLES
    return {
        f"{condition}/groups": np.full(EXAMPLES, "lucas"),
        f"{condition}/accuracy/numerator": right.astype(float),
        f"{condition}/accuracy/denominator": np.ones((EXAMPLES, 1)),
    }


@pytest.fixture(scope="session", name="simulate")
def _simulate():
    return simulate


@pytest.fixture(scope="session")
def study():
    """A forward search in which speed and specaug help, pitch hurts, and noise helps only in noise."""
    return simulate()
