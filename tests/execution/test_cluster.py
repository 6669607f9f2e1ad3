"""A study on a real one-node Slurm, logging to a real MLflow server on PostgreSQL."""

import pickle
import shlex
import signal
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from ablate.tracking import Store
from tests.execution.processes import ONE_PROCESS, TOY, Project, wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Slurm runs on Linux")

SCRIPT = [sys.executable, Path(__file__).parents[2] / "scripts/cluster"]
MISSING = 3
SLURM = ["hydra/launcher=slurm", "hydra.launcher.mem_gb=1"]


@pytest.fixture(scope="module")
def cluster():
    pytest.importorskip("submitit")
    pytest.importorskip("psycopg2")
    with TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)  # under root, PostgreSQL runs as a user of its own
        start = subprocess.run([*SCRIPT, "start", folder], capture_output=True, text=True)
        if start.returncode == MISSING:
            pytest.skip(start.stderr)
        assert start.returncode == 0, start.stderr
        yield dict(shlex.split(line)[1].split("=", 1) for line in start.stdout.splitlines())
        subprocess.run([*SCRIPT, "stop", folder], check=True)


@pytest.fixture
def project(tmp_path, cluster, new_database, monkeypatch):
    for name, value in cluster.items():
        monkeypatch.setenv(name, value)
    with Project(tmp_path, database=new_database) as project:
        yield project


def jobs(*options):
    return subprocess.run(
        ["squeue", "-h", "-r", *options], capture_output=True, text=True, check=True
    ).stdout.splitlines()


def test_a_study_on_slurm_outlives_a_killed_job_and_gives_the_tables_of_a_local_one(project):
    study = ["study", *TOY, "noise=white", "gain=mild", "seeds=1", "design=singles"]
    logs = project.folder / ".ablate/hydra/.submitit"
    for job in (f"{array}{index}" for array in range(1, 9) for index in ("", "_0", "_1", "_2")):
        (logs / job).mkdir(parents=True)  # as a cluster with the same job numbers once left them
        (logs / job / f"{job}_0_result.pkl").write_bytes(pickle.dumps(("success", None)))
    output = project.run(*study, *SLURM, faults={"gain 0": "die"}, status=1)
    assert list(logs.rglob("*_log.out"))
    assert "Failed: gain seed 0\n  its worker died" in output
    assert "SQLite" not in output
    assert len(jobs("--states=all")) == len(project.trained()) == len(Store().runs("toy"))

    project.clear_diary()
    project.run(*study, ONE_PROCESS)
    assert project.trained() == ["gain 0 valid"]
    project.environment["MLFLOW_TRACKING_URI"] = None
    project.run(*study, ONE_PROCESS, "name=local")
    assert project.tables() == project.tables("local")


def test_ctrl_c_cancels_running_and_waiting_jobs_and_sqlite_gets_a_warning(project):
    project.environment["MLFLOW_TRACKING_URI"] = None
    sweep = ["train", "-m", *TOY, "seed=0,1", *SLURM, "hydra.launcher.array_parallelism=1"]
    command = project.start(*sweep, faults={"baseline 0": "wait"})
    command.wait_until(project.trained)
    assert len(jobs()) == 2
    command.signal_all(signal.SIGINT)
    assert "SQLite is not safe" in command.finish(130)
    wait_until(lambda: not jobs(), seconds=15)  # after 30, Slurm would kill a job that ignores the request
    assert project.trained() == ["baseline 0 valid"]
