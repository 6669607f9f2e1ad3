"""Whatever happens to a study, nothing finished is lost or repeated, and nothing unfinished is counted."""

import os
import random
import select
import shlex
import shutil
import signal
import socket
import socketserver
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager, suppress
from functools import partial

import joblib
import pytest

from tests.commands.projects import write_tones
from tests.execution.processes import ONE_PROCESS, STUDY, TOY, TWO_WORKERS, Project, wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs fork, sessions and Linux's ps")

FIVE_RUNS = ["train", "-m", *TOY, "seed=0,1,2,3,4", ONE_PROCESS]


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory, new_database):
    with Project(tmp_path_factory.mktemp("undisturbed"), database=new_database) as project:
        project.run(*STUDY, ONE_PROCESS)
        assert set(project.table("runs").phase) == {"search", "confirm"}
        assert len(project.table("interactions")) == 1
        yield project


@pytest.fixture
def project(tmp_path, new_database):
    with Project(tmp_path, database=new_database) as project:
        yield project


@pytest.fixture
def finished(tmp_path, undisturbed):
    with Project(tmp_path, copy_of=undisturbed) as project:
        yield project


def query(project, statement):
    with closing(sqlite3.connect(project.folder / "mlflow.db")) as database, database:
        return [row[0] for row in database.execute(statement)]


def stored_runs(project):
    """The status of each run that MLflow's UI would show."""
    return query(project, "SELECT status FROM runs WHERE lifecycle_stage = 'active' AND name != 'report'")


def test_sigkill_at_any_moment_changes_no_table(project, undisturbed):
    (project.folder / "mlflow.db").unlink()
    chance = random.Random(0)

    def kill(when, within):
        command = project.start(*STUDY, ONE_PROCESS)
        wait_until(lambda: when() or not command.process.is_alive())
        time.sleep(chance.uniform(0, within))
        command.signal_all(signal.SIGKILL)
        command.process.join()
        command.finish(0 if command.process.exitcode == 0 else -signal.SIGKILL)  # on a busy machine it can come late

    kill(lambda: any(project.folder.glob(".ablate/cache/partial/*")), within=0.005)
    kill(lambda: any(project.folder.glob("mlflow.db.building/*/mlflow.db")), within=0.3)
    kill(project.trained, within=0.1)
    kill(lambda: "RUNNING" in stored_runs(project), within=0.02)
    kill(lambda: len(project.trained()) > 8, within=0.1)
    kill(lambda: any(project.folder.glob("results/toy/*")), within=0.1)
    project.run(*STUDY, ONE_PROCESS)

    assert sum(command.process.exitcode == -signal.SIGKILL for command in project.commands) >= 3
    assert project.tables() == undisturbed.tables()
    assert stored_runs(project) == stored_runs(undisturbed)
    assert len(project.trained()) <= len(undisturbed.trained()) + 3  # three kills came while a run might be training
    assert [path.name for path in project.folder.glob("mlflow*")] == ["mlflow.db"]


def test_a_tune_that_is_killed_in_each_phase_ends_with_the_same_tables(project, tmp_path_factory, new_database):
    """Our own loop trains, so there is a pilot, and kept models are scored again for want of test speakers."""
    write_tones(project.folder / "tones", clips=12)
    rows = [
        f"{file.relative_to(project.folder)},{file.parent.name},{int(file.stem) // 2}"
        for file in project.folder.glob("tones/*/*.wav")
    ]
    (project.folder / "tones.csv").write_text("\n".join(["path,label,speaker", *sorted(rows)]))
    tune = ["tune", "name=toy", "data=manifest", "data.path=tones.csv", "folds=1", "conditions=null", ONE_PROCESS]
    tune += ["candidates=[noise]", "budget=16", "seeds=2", "model.channels=8"]
    with Project(tmp_path_factory.mktemp("calm"), copy_of=project) as calm:
        calm.run(*tune)
    assert set(calm.table("runs").phase) == {"pilot", "search", "confirm"}

    for name in ("pilot%", "search%", "%(test)%", "baseline seed 100_:%"):
        command = project.start(*tune)
        stored = partial(query, project, f"SELECT name FROM runs WHERE name LIKE '{name}'")
        command.wait_until(stored)
        command.signal_all(signal.SIGKILL)
        command.finish(-signal.SIGKILL)
        shutil.rmtree(project.folder / ".ablate/models", ignore_errors=True)
    project.run(*tune)
    assert project.tables() == calm.tables()


def test_a_command_that_is_stopped_while_it_waits_for_the_name_changes_nothing(finished):
    finished.run("report", "toy")
    before = finished.tables()
    first = finished.start(*STUDY, "shift=zeros", ONE_PROCESS, faults={"shift 0": "wait"})
    first.wait_until(finished.trained)
    second = finished.start(*STUDY, "noise.p=0.1", ONE_PROCESS)
    second.wait_until(lambda: "Waiting for another command" in second.output())
    for command in (second, first):
        command.process.terminate()
        command.finish(130)
    finished.run("report", "toy")
    assert finished.tables() == before and (finished.folder / "results/toy/recipe.yaml").exists()


def test_no_worker_outlives_ctrl_c_or_a_killed_parent(project, undisturbed):
    project.environment["OMP_NUM_THREADS"] = None
    command = project.start(*STUDY, TWO_WORKERS, faults={"gain 1": "wait"})
    command.wait_until(lambda: len(project.trained()) == 6 and stored_runs(project).count("FINISHED") == 5)
    assert len(command.processes()) >= 3
    command.signal_all(signal.SIGINT)  # one worker is busy, and one idle
    assert "Finished runs are kept" in command.finish(130)
    (threads,) = query(project, "SELECT DISTINCT value FROM tags WHERE key = 'env.threads'")
    assert int(threads) <= max(joblib.cpu_count() // 2, 1)

    project.clear_diary()
    command = project.start(*STUDY, TWO_WORKERS, faults={"gain 1": "wait"})
    command.wait_until(project.trained)
    command.process.kill()  # the other worker has never had a job
    command.finish(-signal.SIGKILL)
    assert project.trained() == ["gain 1 valid"]

    project.run(*STUDY, ONE_PROCESS)
    assert project.tables() == undisturbed.tables()


def test_runs_that_raise_diverge_or_kill_their_worker_are_listed_and_left_out_until_they_succeed(project, undisturbed):
    faults = {"noise 0": "raise", "gain 1": "diverge", "shift 0": "exit", "shift 1": "die"}
    output = project.run(*STUDY, "shift=zeros", "design=singles", TWO_WORKERS, faults=faults, status=1)
    assert "noise seed 0\n  RuntimeError: the toy broke" in output
    assert "gain seed 1\n  FloatingPointError" in output
    assert "shift seed 0\n  SystemExit" in output
    assert "shift seed 1\n  its worker died" in output
    runs = project.table("runs")
    failed = runs[runs.status != "finished"]
    assert {f"{run.arm} {run.seed}" for run in failed.itertuples()} == set(faults)
    assert failed.accuracy.isna().all()

    project.run(*STUDY, ONE_PROCESS)
    assert project.tables() == undisturbed.tables()
    assert stored_runs(project).count("FAILED") == 2  # shift was not asked for again


def test_a_restart_trains_what_is_missing_and_a_new_setting_everything(project):
    command = project.start(*FIVE_RUNS, faults={"baseline 2": "wait"})
    command.wait_until(lambda: len(project.trained()) == 3)
    command.process.terminate()
    command.finish(130)

    project.clear_diary()
    assert "3 runs trained, 2 reused" in project.run(*FIVE_RUNS)
    assert project.trained() == [f"baseline {seed} valid" for seed in (2, 3, 4)]

    project.clear_diary()
    project.run(*FIVE_RUNS, "trainer.learning_rate=0.2")
    assert len(project.trained()) == 5


def test_a_yaml_file_edited_during_a_study_reaches_no_arm(project, undisturbed):
    option = project.folder / "conf/noise/mine.yaml"
    option.parent.mkdir(parents=True)
    option.write_text("_target_: ablate.augment.Noise\np: 0.6\n")
    words = [word.replace("white", "mine") for word in STUDY]
    command = project.start(*words, ONE_PROCESS, "--config-dir", "conf", faults={"baseline 0": "wait"})
    command.wait_until(project.trained)
    option.write_text("_target_: ablate.augment.Noise\np: 0.1\n")
    project.release()
    command.finish()
    assert project.tables() == undisturbed.tables()


def test_studies_that_start_at_once_share_a_new_store_and_cache(project, undisturbed):
    (project.folder / "mlflow.db").unlink()
    commands = [project.start(*STUDY, ONE_PROCESS, f"name={name}") for name in ("toy", "toy", "other")]
    for command in commands:
        command.finish()
    assert project.tables() == project.tables("other") == undisturbed.tables()
    assert stored_runs(project) == stored_runs(undisturbed) * 2


def test_a_moved_project_with_over_1000_runs_trains_nothing_again(finished, undisturbed):
    # Newer copies of one run push the study's own beyond the 1,000 at which MLflow's listing stops.
    run = "(SELECT run_uuid FROM runs WHERE name = 'baseline seed 0')"
    copies = "WITH RECURSIVE copy(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copy WHERE n < 1100)"
    query(
        finished,
        f"{copies} INSERT INTO runs (run_uuid, name, user_id, status, start_time, lifecycle_stage, experiment_id)"
        " SELECT n, 'copy', '', 'FINISHED', 9e12, 'active', 1 FROM copy",
    )
    query(
        finished,
        f"{copies} INSERT INTO tags (key, value, run_uuid) SELECT key, iif(key LIKE '%.key', n, value), n"
        f" FROM copy, tags WHERE run_uuid = {run}",
    )
    assert len(stored_runs(finished)) > 1100
    finished.run(*STUDY, ONE_PROCESS)
    old_folder, finished.folder = finished.folder, finished.folder.rename(finished.home / "moved? 100%41")
    shutil.rmtree(finished.folder / "results")
    finished.run("report", "toy")
    assert finished.trained() == []
    assert finished.tables() == undisturbed.tables()
    assert (finished.folder / "results/toy/recipe.yaml").exists()
    assert not old_folder.exists()


def test_a_deleted_experiment_is_trained_anew(finished, undisturbed):
    for table in ("experiments", "runs"):  # what the UI's Delete does
        query(finished, f"UPDATE {table} SET lifecycle_stage = 'deleted' WHERE experiment_id = 1")
    finished.run(*STUDY, ONE_PROCESS)
    assert finished.trained() == undisturbed.trained()
    assert finished.tables() == undisturbed.tables()


def test_a_full_disk_stops_with_one_line_and_loses_only_the_run_that_met_it(project, undisturbed):
    disk = project.home / "disk"
    disk.mkdir()
    mount = f"mount -t tmpfs -o size=30m none {shlex.quote(str(disk))}"
    private = ["unshare", "--map-root-user", "--mount", "sh", "-ec"]  # nobody else sees the mount, and it ends with sh
    if not shutil.which("unshare") or subprocess.run([*private, mount], capture_output=True).returncode:
        pytest.skip("cannot mount a small disk")
    study = shlex.join([sys.executable, "-m", "ablate", *STUDY, ONE_PROCESS])
    script = f"""
        {mount}; project=$PWD; cp toy_trainer.py ../disk; cd ../disk
        TOY_FAULTS='{{"gain 1": "fill the disk"}}' {study} 2>../errors || echo "status $?" >>../errors
        rm ballast; {study}; cp -r results "$project"
    """
    subprocess.run([*private, script], cwd=project.folder, env=os.environ | project.environment, check=True)
    errors = (project.home / "errors").read_text()
    assert "Traceback" not in errors
    assert "is full" in errors and "autoflush" not in errors
    assert errors.endswith("status 2\n")
    assert project.tables() == undisturbed.tables()
    # Storing an earlier run may free just enough room for the one that filled the disk.
    assert set(project.trained()) == set(undisturbed.trained())
    assert len(project.trained()) <= len(undisturbed.trained()) + 1


class Relay(socketserver.BaseRequestHandler):
    """Passes bytes between the study and its server, and cuts every connection while `server.down`."""

    def handle(self):
        with suppress(OSError), socket.create_connection(self.server.target) as target:
            other = {self.request: target, target: self.request}
            while True:
                (source, *_), _, _ = select.select(list(other), [], [])
                if not (data := source.recv(65536)) or self.server.down:
                    return
                other[source].sendall(data)


@contextmanager
def unreliable_server(folder):
    with socket.create_server(("127.0.0.1", 0)) as free:
        target = free.getsockname()

    def answers():
        with socket.socket() as probe:
            return probe.connect_ex(target) == 0

    command = [sys.executable, "-m", "mlflow", "server", "-h", target[0], "-p", str(target[1]), "--workers", "1"]
    quiet = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_MODEL_CATALOG_URI": ""}
    with (
        subprocess.Popen(command, cwd=folder, env=quiet) as server,
        socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay,
    ):
        relay.target, relay.down, relay.daemon_threads = target, False, True
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        try:
            wait_until(answers)
            yield relay
        finally:
            server.terminate()
            relay.shutdown()


def test_a_study_outlasts_a_server_that_drops_out_and_never_shows_its_password(project, undisturbed):
    with unreliable_server(project.home) as server:
        project.environment["MLFLOW_TRACKING_URI"] = f"http://ann:hunter2@127.0.0.1:{server.server_address[1]}"

        project.environment["ABLATE_STORE_PATIENCE"] = "0.5"
        command = project.start(*STUDY, ONE_PROCESS, faults={"baseline 1": "wait"})
        command.wait_until(lambda: len(project.trained()) == 2)
        server.down = True
        project.release()
        assert "does not answer" in command.finish(2)

        server.down = False
        del project.environment["ABLATE_STORE_PATIENCE"]
        command = project.start(*STUDY, ONE_PROCESS, faults={"gain+noise 0": "wait"})
        command.wait_until(lambda: len(project.trained()) > 6)
        server.down = True
        project.release()
        command.wait_until(lambda: "does not answer" in command.output())
        server.down = False
        command.finish()

    assert project.trained() == undisturbed.trained()
    assert project.tables() == undisturbed.tables()
    assert not [path for path in project.home.rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()]
