"""Run `ablate` as a real process, in a session of its own, so that tests can kill it and see what it leaves behind.

Commands are forked from a server that has done their imports. That saves ten seconds a command, and makes a kill at a
random moment hit our own code.
"""

import json
import multiprocessing
import os
import runpy
import shutil
import signal
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from pathlib import Path

import pandas as pd

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(
    [
        "ablate.commands.calls",
        "ablate.commands.study",
        "ablate.commands.train",
        "ablate.commands.tune",
        "ablate.tracking.client",
        "mlflow.store.tracking.sqlalchemy_workspace_store",
        "hydra_plugins.hydra_joblib_launcher._core",
    ]
)
TOY = ["name=toy", "trainer._target_=toy_trainer.train", "data.train_clips=20", "data.held_out_clips=20"]
TOY += ["conditions.noisy=null", "conditions.reverberant=null"]
STUDY = ["study", *TOY, "noise=white", "gain=mild", "seeds=2"]
ONE_PROCESS, TWO_WORKERS = "hydra.launcher.n_jobs=1", "hydra.launcher.n_jobs=2"


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


class Project:
    """A working folder with the toy trainer in it. Its diary and the commands' output are kept outside."""

    def __init__(self, home, copy_of=None, database=None):
        self.home, self.folder, self.diary = home, home / "my project, é", home / "diary"
        self.environment = {"TOY_DIARY": str(self.diary), "ABLATE_HOME": ""}
        self.commands = []
        if copy_of:
            shutil.copytree(copy_of.folder, self.folder, ignore=shutil.ignore_patterns("results"))
        else:
            self.folder.mkdir()
            shutil.copy(Path(__file__).with_name("toy_trainer.py"), self.folder)
        if database:
            shutil.copy(database, self.folder)
        self.diary.touch()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for command in self.commands:
            if command.processes():
                command.signal_all(signal.SIGKILL)

    def start(self, *words, faults=None):
        self.diary.with_name("go").unlink(missing_ok=True)
        environment = os.environ | self.environment | {"TOY_FAULTS": json.dumps(faults or {})}
        self.commands.append(Command(words, self.folder, environment, self.home / f"{uuid.uuid4().hex}.log"))
        return self.commands[-1]

    def run(self, *words, faults=None, status=0):
        return self.start(*words, faults=faults).finish(status)

    def trained(self):
        """Each run that began to train since the diary was last cleared, as "arm seed split"."""
        return self.diary.read_text().splitlines()

    def clear_diary(self):
        self.diary.write_text("")

    def release(self):
        """Let the runs go on whose fault is to wait."""
        self.diary.with_name("go").touch()

    def table(self, table, name="toy"):
        return pd.read_csv(self.folder / "results" / name / f"{table}.csv")

    def tables(self, name="toy"):
        """The results as text, without what differs from one store to another."""
        tables = {file.stem: pd.read_csv(file) for file in (self.folder / "results" / name).glob("*.csv")}
        assert len(tables) == 3
        varying = ["run_id", "seconds"]
        return {key: table.drop(columns=varying, errors="ignore").to_csv() for key, table in tables.items()}


class Command:
    def __init__(self, words, folder, environment, log):
        self.log = log
        log.touch()
        # By path, since some libraries install a package named `tests` that would hide this one.
        script = (__file__, {"ARGUMENTS": (words, folder, environment, log)}, "command")
        self.process = FORKS.Process(target=runpy.run_path, args=script)
        self.process.start()

    def output(self):
        return self.log.read_text()

    def wait_until(self, condition):
        wait_until(lambda: condition() or not self.process.is_alive())
        assert self.process.is_alive(), self.output()

    def signal_all(self, number):
        """As a terminal sends Ctrl-C: to the command and its workers."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)

    def processes(self):
        listing = ["ps", "-o", "stat=,args=", "-s", str(self.process.pid)]
        lines = subprocess.run(listing, capture_output=True, text=True).stdout.splitlines()
        return [line for line in lines if not line.startswith("Z")]

    def finish(self, status=0):
        """Check the exit status, that nothing is left running and that no traceback was shown. Return the output."""
        self.process.join(240)
        assert self.process.exitcode == status, self.output()
        wait_until(lambda: not self.processes(), seconds=30)
        assert "Traceback" not in self.output(), self.output()
        return self.output()


def _main(words, folder, environment, log):
    from ablate.cli import main

    os.setsid()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update({name: value for name, value in environment.items() if value is not None})
    signal.signal(signal.SIGINT, signal.default_int_handler)  # ignored where the tests run in the background
    with log.open("a") as file:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(file.fileno(), stream.fileno())
    sys.exit(main(words))


if __name__ == "command":
    _main(*globals()["ARGUMENTS"])
