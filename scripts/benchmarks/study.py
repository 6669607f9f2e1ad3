"""What the job costs beyond training: a study's wall time, `ablate --help`, and a report on 1,000 runs."""

import argparse
import io
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import chdir, redirect_stdout
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import joblib
import numpy as np

from ablate.cli import main as run_in_process
from ablate.tracking import Store

RUNS = 1000
TINY = ["train.epochs=30", "data.train_clips=40", "data.held_out_clips=40"]


def ablate(*words: str) -> None:
    subprocess.run([sys.executable, "-m", "ablate", *words], check=True, stdout=subprocess.DEVNULL)


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def row(figure: str, measured: float, peer: str, peer_seconds: float, goal: str) -> None:
    print(f"| {figure} | {measured:.2f} s | {peer} | {peer_seconds:.2f} s | {measured / peer_seconds:.2f} | {goal} |")


def study(fsdd: Path, overrides: list[str]) -> None:
    """From the command to its report, in an empty folder: decoding, conditions and a new store are all included."""
    wall = seconds(lambda: ablate("study", "data=fsdd", f"data.path={fsdd}", "name=timed", *overrides))
    runs, cores = Store().runs("timed"), joblib.cpu_count()
    training = sum(run.seconds for run in runs)
    row(f"a study of {len(runs)} runs on FSDD", wall, f"its training / {cores} cores", training / cores, "1.25")


def report() -> None:
    """Eight real runs, copied to new seeds with jittered scores, since training 1,000 would measure nothing more."""
    ablate("train", "-m", "noise=none,white", "gain=none,mild", "speed=none,kaldi", "name=many", *TINY)
    store, jitter = Store(), np.random.default_rng(0)
    real = store.runs("many")
    recipes = {run.key: {"recipe.yaml": store.read(run, "recipe.yaml")} for run in real}
    for seed in range(1, RUNS // len(real)):
        for run in real:
            scores = {
                condition: {metric: score + jitter.normal(0, 0.01) for metric, score in metrics.items()}
                for condition, metrics in run.scores.items()
            }
            store.add("many", replace(run, key=f"{run.key}{seed}", seed=seed, scores=scores), recipes[run.key])

    listing = "import mlflow; print(len(mlflow.search_runs(experiment_names=['many'])))"
    command = seconds(lambda: subprocess.run([sys.executable, "-c", listing], check=True, capture_output=True), 3)
    row("`ablate report` on 1,000 runs", seconds(lambda: ablate("report", "many"), 3), "MLflow's listing", command, "3")

    from mlflow import MlflowClient

    client = MlflowClient(store.secret_uri)
    call = seconds(lambda: client.search_runs([real[0].experiment_id], max_results=2 * RUNS), 3)
    with redirect_stdout(io.StringIO()):
        warm = seconds(lambda: run_in_process(["report", "many"]), 3)
    row("the same, without start-up", warm, "`search_runs`", call, "3")
    row("reading the runs alone", seconds(lambda: store.runs("many"), 3), "`search_runs`", call, "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fsdd", type=Path, help="the corpus; without it, the study is left out")
    parser.add_argument("overrides", nargs="*", help="for the study, such as seeds=2")
    arguments = parser.parse_args()
    fsdd = arguments.fsdd and arguments.fsdd.expanduser().absolute()
    os.environ.update(MLFLOW_TRACKING_URI="sqlite:///mlflow.db", MLFLOW_DISABLE_TELEMETRY="true", ABLATE_HOME=".ablate")
    print("| figure | time | against | time | ratio | goal |\n|---|---|---|---|---|---|")
    print(f"| `ablate --help` | {seconds(lambda: ablate('--help'), 5):.2f} s | | | | 1 s |")
    with TemporaryDirectory() as folder, chdir(folder):
        if fsdd:
            study(fsdd, arguments.overrides)
        report()


if __name__ == "__main__":
    main()
