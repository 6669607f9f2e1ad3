"""Train one run, in whichever process the launcher chose, and leave the result in the outbox."""

import json
import sys
import traceback
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path

from ablate.execution.engines import is_requeue, start_slurm_job
from ablate.records import RunRecord
from ablate.tracking.credentials import redact
from ablate.tracking.outbox import Outbox
from ablate.training.command import JOB_FOLDER, STREAMS, ScriptFailedError
from ablate.training.state import watching_cores
from ablate.usercode import constants

Train = Callable[[RunRecord], tuple[RunRecord, dict[str, bytes]]]  # a waiting run in; it finished, and its files, out

HALT = "halt.json"


def work(
    train: Train,
    outbox: Outbox,
    folder: Path,
    import_path: list[str],
    changes: constants.Changes,
    workers: int,
    key: str,
) -> None:
    """One job. Its two files tell the parent whether it began and whether it ended. `workers` share this machine."""
    start_slurm_job()
    sys.path += [entry for entry in import_path if entry not in sys.path]
    constants.apply(changes)
    job = folder / f"{key}.json"
    if (folder / HALT).exists() or not job.exists():  # Slurm can requeue a job in the moment that it ends
        return
    job.with_suffix(".started").touch()
    token = JOB_FOLDER.set(folder)
    try:
        with watching_cores(lambda: len(list(folder.glob("*.json"))) < workers):
            attempt(train, outbox, RunRecord(**json.loads(job.read_bytes())))
    except OSError:  # the result could not be kept, and nor could those of the jobs that still wait
        job.replace(folder / HALT)  # renaming needs no room on a full disk
        raise
    finally:
        JOB_FOLDER.reset(token)
    job.unlink()


def attempt(train: Train, outbox: Outbox, run: RunRecord) -> None:
    try:
        with chdir(Path.cwd()):  # a user's trainer may wander off
            run, files = train(run)
    except ScriptFailedError as error:  # its own output says more than our traceback would
        run, files = run.failed(redact(str(error))), error.files
    except (Exception, SystemExit) as error:
        if is_requeue(error):
            raise
        # Our own error classes go by the built-in one that they stand for, which says more to a reader.
        name = next(cls for cls in type(error).__mro__ if cls.__module__ != "ablate.errors").__name__
        run = run.failed(redact(" ".join(f"{name}: {error}".split())))
        files = {"traceback.txt": redact(traceback.format_exc()).encode()}
    outbox.put(run, files | {name: redact(files[name].decode()).encode() for name in STREAMS if name in files})
