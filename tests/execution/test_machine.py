"""How the cores and GPUs of one machine are shared out. The GPUs are pretended: only their names are handled."""

import subprocess
import sys
from contextlib import ExitStack

import pytest

from ablate.execution.machine import local_workers, usable_gpus
from ablate.training.function import FunctionTrainer
from ablate.training.settings import Settings
from tests.training.runs import arm, conditions_of, demo

WORKER = """
import os
from ablate.execution.engines import start_local_worker
start_local_worker(os.getppid(), ["4", "7"])
print(os.environ["CUDA_VISIBLE_DEVICES"], flush=True)
input()
"""


@pytest.fixture
def machine(monkeypatch):
    def pretend(cores, gpus, has_driver=True):
        monkeypatch.setattr("joblib.cpu_count", lambda: cores)
        monkeypatch.setattr("torch.cuda.device_count", lambda: gpus)
        monkeypatch.setattr("torch.cuda.is_available", lambda: gpus > 0 and has_driver)

    return pretend


@pytest.mark.parametrize(
    ("gpus", "settings", "expected"),
    [
        (0, {}, 16),
        (0, {"threads": 4}, 4),
        (0, {"threads": 32}, 1),
        (2, {}, 8),
        (2, {"device": "cpu"}, 16),
        (2, {"device": "cuda:1"}, 4),
        (8, {}, 16),
        (2, {"n_jobs": 12}, 12),
    ],
)
def test_workers_fill_the_cores_but_do_not_crowd_a_gpu(machine, monkeypatch, gpus, settings, expected):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    machine(16, gpus)
    assert local_workers(**{"n_jobs": -1, "threads": 1, "device": "auto", **settings}) == expected


def test_only_the_gpus_that_the_user_left_visible_are_handed_out(machine, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,7")
    machine(16, 2)
    assert usable_gpus("auto") == ["4", "7"]


def test_a_gpu_whose_driver_is_too_old_counts_as_none(machine):
    machine(16, 1, has_driver=False)
    assert (usable_gpus("auto"), Settings().torch_device().type) == ([], "cpu")
    trainer = FunctionTrainer(lambda transforms, seed, splits, score: {"hits": (1, True)})
    assert trainer.train(demo(), conditions_of(demo()), arm(), seed=0, split="valid").scores == {"clean": {"hits": 1}}


def test_workers_take_the_gpus_in_turn_and_a_new_one_the_place_of_a_dead_one():
    with ExitStack() as running:

        def start():
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            worker = running.enter_context(subprocess.Popen([sys.executable, "-c", WORKER], **pipes))
            running.callback(worker.kill)
            return worker, worker.stdout.readline().strip()

        workers, gpus = zip(*(start() for _ in range(4)), strict=True)
        assert gpus == ("4", "7", "4", "7")
        workers[1].kill()
        workers[1].wait()
        assert start()[1] == "7"
