"""The examples of the library inside other frameworks. Those of a plain classifier run in commands/test_script.py."""

import json
import re
import runpy
import sys
from pathlib import Path

import pytest
import torch

from ablate.augment import Compose, Noise, Speed
from ablate.directions import usual_direction

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Returns what an example prints. It runs in this process, which has imported torch already."""
    monkeypatch.chdir(tmp_path)

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        with torch.random.fork_rng([]):
            runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
        return capsys.readouterr().out

    return run


def test_lightning_learns_from_its_workers_batches(run, monkeypatch):
    pytest.importorskip("lightning")
    for name in ("PL_GLOBAL_SEED", "PL_SEED_WORKERS"):  # which seed_everything would leave behind
        monkeypatch.setenv(name, "0")
    assert float(run("with_lightning").split()[-1]) > 0.9


def test_datasets_gets_other_draws_in_each_copy_and_at_each_read(run):
    pytest.importorskip("datasets")
    ratios, lengths = map(json.loads, re.findall(r"\[.*\]", run("with_datasets")))
    assert len(set(ratios)) == 2 and len(set(lengths)) == 3


def test_the_denoiser_gains_from_noise_by_a_metric_that_a_tune_knows(run):
    def street(*transforms):
        Compose(transforms, seed=0).save("recipe.yaml")
        return json.loads(run("enhancement", "--recipe", "recipe.yaml"))["street"]

    ((metric, plain),) = street().items()
    assert usual_direction(metric) is True
    assert street(Speed(), Noise(snr_db=(5, 15), p=0.6))[metric] > plain + 1
