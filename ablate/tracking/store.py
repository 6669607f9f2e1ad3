"""The runs and studies in an MLflow store, as plain records."""

import functools
import itertools
import logging
import math
import os
import re
import time
import weakref
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast
from urllib.parse import urlsplit

from ablate.digests import fingerprint
from ablate.errors import InputError, InputTypeError, MissingFileError, ServiceError, UnreachableError
from ablate.records import RunRecord, StudyRecord
from ablate.tracking import database, layout
from ablate.tracking.credentials import redact
from ablate.tracking.isolation import mlflow_settings

if TYPE_CHECKING:
    from mlflow.entities import Experiment, Run

log = logging.getLogger(__name__)
Method = TypeVar("Method", bound=Callable[..., Any])

LOCAL_UI = "http://127.0.0.1:{port}"
DEFAULT_PORT = 5000
TRAINING_PAGES = "workflowType=machine_learning"  # or else the UI opens those about language models
PATIENCE = 300  # seconds to wait for a store that has answered before
OPENING_PATIENCE = 3  # seconds: a server that never answered is more likely mistyped than down
MOST_QUERIES = 200  # for more runs than this, listing an experiment is quicker than asking for each
TRIES_AFTER_REFUSAL = 3  # a race with another study, say to create the experiment, passes at once


def _patient(method: Method) -> Method:
    """Repeat a method while the store is away, and turn MLflow's errors into one line without credentials."""

    @functools.wraps(method)
    def repeated(store: "Store", *args: Any, **kwargs: Any) -> Any:
        from ablate.tracking.client import ERRORS, is_outage

        deadline = time.monotonic() + store.patience
        refusals = 0
        for attempt in itertools.count():
            try:
                with mlflow_settings:
                    return method(store, *args, **kwargs)
            except ERRORS as error:
                cause = redact(str(error)).strip().partition("\n")[0][:500]
                if re.search("disk is full|disk I/O error|No space left", str(error)):
                    raise ServiceError(
                        f"The disk that holds {store.location} is full, or failing: make room, and repeat the command."
                    ) from None
                if not is_outage(error, store.is_sqlite):
                    refusals += 1
                    if refusals > TRIES_AFTER_REFUSAL:
                        raise ServiceError(f"The store at {store.location} cannot be used: {cause}") from None
                elif time.monotonic() >= deadline:
                    raise UnreachableError(
                        f"The store at {store.location} does not answer: check that it is up, then repeat the command."
                        f" ({cause})"
                    ) from None
                elif attempt == 0 and store.patience > OPENING_PATIENCE:
                    log.warning("The store at %s does not answer; trying for %g s.", store.location, store.patience)
            time.sleep(0.1 * 2 ** min(attempt, 5))
        return None

    return cast(Method, repeated)


class Store:
    """The runs and studies in an MLflow store. A `name` in its methods is a study's, and so an experiment's.

    Using it leaves the process as it was, including MLflow's own tracking URI and active run.

    Args:
        uri: a database or a server. By default `MLFLOW_TRACKING_URI`, or else `mlflow.db` in the working folder.
        create: whether to make an SQLite database that is missing, rather than raise `MissingFileError`.

    Example:
        >>> from ablate.tracking import Store
        >>> store = Store("sqlite:///mlflow.db")
        >>> store.names(), store.runs("digits")
        ([], [])
    """

    def __init__(self, uri: str | None = None, create: bool = True) -> None:
        uri = uri or os.environ.get("MLFLOW_TRACKING_URI", "").strip() or f"{database.SCHEME}mlflow.db"
        _check_uri(uri)
        patience = _patience()
        self.path: Path | None
        self.path, self.secret_uri = database.locate(uri) if uri.startswith(database.SCHEME) else (None, uri)
        self.is_sqlite = self.path is not None
        self.is_server = urlsplit(uri).scheme in ("http", "https")
        self.location = str(self.path or redact(uri).rstrip("/"))
        if self.path and self.path.is_dir():
            raise InputError(f"MLFLOW_TRACKING_URI leads to the folder {self.path}: add a file, such as /mlflow.db.")
        if self.path and not create and not database.exists(self.path):
            raise MissingFileError(
                f"There is no store at {self.path}: go to the folder where the study ran, or set MLFLOW_TRACKING_URI."
            )
        self.patience: float = OPENING_PATIENCE
        self._open()
        self.patience = patience

    @_patient
    def _open(self) -> None:
        from ablate.tracking.client import Client, create_tables

        if self.path and not database.exists(self.path):
            database.create(self.path, create_tables)
        self._client = Client(self.secret_uri, self.path and self.path.parent / database.ARTIFACTS)
        if self.path:
            self.close()  # MLflow may still be connected to an earlier file of this name
            weakref.finalize(self, self._client.close)
            database.follow_move(self.path)
        else:
            self._client.find_experiment("Default")  # a server is not called until it is asked something

    def is_missing(self) -> bool:
        """Whether its database has yet to be made. Only a `LateStore` waits with that."""
        return False

    def catch_up(self) -> None:
        """Make the database and write to it what was held back, if anything was."""

    def close(self) -> None:
        """Let go of an SQLite file until the next call, so that Windows can move or delete it."""
        if self.is_sqlite:
            self._client.close()

    @_patient
    def add(self, name: str, record: RunRecord, files: Mapping[str, bytes]) -> RunRecord:
        """Store a run in place of its failed or cut-off attempts. A run that has already finished stays as it is."""
        experiment = self._client.ensure_experiment(name)
        earlier = self._client.search([experiment], {layout.KEY: record.key})
        kept = next(filter(_finished, earlier), None) or self._client.write_run(experiment, record, files)
        self._client.delete(run for run in earlier if run is not kept)
        return _record(kept)

    @_patient
    def runs(self, name: str, keys: Collection[str] | None = None) -> list[RunRecord]:
        """A record for each key, or each of `keys`, oldest first: the finished run, or else the last failure."""
        return list(map(_record, self._runs(self._client.find_experiment(name), keys)))

    @_patient
    def newest_runs(self, name: str, count: int) -> list[RunRecord]:
        return list(map(_record, self._client.search(self._client.find_experiment(name), {layout.KIND: "run"}, count)))

    def _runs(self, experiments: Sequence["Experiment"], keys: Collection[str] | None) -> list["Run"]:
        if keys is None or len(keys) > MOST_QUERIES:
            found = self._client.search(experiments, {layout.KIND: "run"})
        else:
            found = [run for key in keys for run in self._client.search(experiments, {layout.KEY: key})]
        chosen: dict[str, Run] = {}
        for run in found:
            key = run.data.tags[layout.KEY]
            if run.info.status in ("FINISHED", "FAILED") and not (key in chosen and _finished(chosen[key])):
                chosen[key] = run
        return [run for key, run in chosen.items() if keys is None or key in keys]

    @_patient
    def reuse(self, name: str, jobs: Sequence[RunRecord]) -> dict[str, RunRecord]:
        """The jobs that have already finished, by key and as they are asked now. Other experiments' are copied in."""
        wanted, found = {job.key: job for job in jobs}, {}
        for run in filter(_finished, self._runs(self._client.find_experiment(name), wanted)):
            stored = _record(run)
            found[stored.key] = record = stored.asked_as(wanted[stored.key])
            if layout.to_json(record) != layout.to_json(stored):
                self._client.add_params(run, layout.shown(record.params))
                self._client.tag_run(record.run_id, layout.run_tags(record))
        others = [experiment for experiment in self._client.experiments() if experiment.name != name]
        for run in filter(_finished, self._runs(others, wanted.keys() - found.keys())):
            stored = replace(_record(run), run_id="", experiment_id="")
            found[stored.key] = self.add(
                name, stored.asked_as(wanted[stored.key]), self._client.download(run.info.run_id)
            )
        return found

    @_patient
    def read(self, record: RunRecord, filename: str) -> bytes:
        """One of a stored run's files, such as `recipe.yaml`."""
        files = self._client.download(record.run_id, only=filename)
        if not files:
            raise MissingFileError(f"The run '{layout.run_name(record)}' in {self.location} has no file {filename}.")
        return files[filename]

    @_patient
    def note_test_use(self, name: str, runs: Sequence[RunRecord]) -> None:
        """Count these runs as one look at their test split. The same arms, setup and seeds are the same look."""
        if tested := [run for run in runs if run.split == "test"]:
            look = fingerprint(sorted({run.key for run in tested}))
            tag = f"{layout.TEST_USE}{tested[0].about['test_split']}.{look}"
            self._client.tag(self._client.ensure_experiment(name).experiment_id, tag, "1")

    @_patient
    def test_uses(self, test_split: str) -> int:
        """How many studies, tunes and confirmations have looked at the test split with this fingerprint."""
        tags = {tag for experiment in self._client.experiments(deleted_too=True) for tag in experiment.tags}
        return sum(tag.startswith(f"{layout.TEST_USE}{test_split}.") for tag in tags)

    @_patient
    def save_study(
        self,
        study: StudyRecord,
        files: Sequence[Path] = (),
        params: Mapping[str, Any] | None = None,
        *,
        keep_earlier: bool = False,
    ) -> None:
        """Store a study. Files replace all those of its earlier report; from several folders, each has a subfolder.

        `params` are shown in its row. With `keep_earlier`, the report before stays among MLflow's deleted runs.
        """
        experiment, shown = self._client.ensure_experiment(study.name), params and layout.shown(params)
        self._client.write_report(experiment, layout.study_tags(study), shown, layout.report_files(files), keep_earlier)

    @_patient
    def study(self, name: str) -> StudyRecord | None:
        """What was saved under this name. Single runs have no study."""
        return next(iter(self._studies_in(self._client.find_experiment(name))), None)

    @_patient
    def studies(self) -> list[StudyRecord]:
        """Every study. The one saved last comes last."""
        return self._studies_in(self._client.experiments())

    def _studies_in(self, experiments: Sequence["Experiment"]) -> list[StudyRecord]:
        names = {experiment.experiment_id: experiment.name for experiment in experiments}  # the UI can rename them
        reports = {run.info.experiment_id: run for run in self._client.search(experiments, {layout.KIND: "study"})}
        return [replace(StudyRecord(**layout.unpack(run.data.tags)), name=names[id_]) for id_, run in reports.items()]

    def names(self) -> list[str]:
        """The names of our experiments, oldest first."""
        return list(self.experiment_ids())

    @_patient
    def experiment_ids(self) -> dict[str, str]:
        """Our experiments by name, oldest first."""
        experiments = sorted(self._client.experiments(), key=lambda experiment: experiment.creation_time or 0)
        return {experiment.name: experiment.experiment_id for experiment in experiments}

    @_patient
    def save_view(self, name: str) -> None:
        """Set up the UI's table for this experiment: sorted by arm, with scores and options."""
        ids = self.experiment_ids()
        if name not in ids:
            raise InputError(f"{self.location} has no study named '{name}'; it has: {', '.join(ids) or 'none'}.")
        self._client.tag(ids[name], *layout.view_tag(self.runs(name)))

    def link(self, record: RunRecord) -> str:
        """The address of a stored run's page in the UI."""
        return f"{self.ui_address()}/#/experiments/{record.experiment_id}/runs/{record.run_id}?{TRAINING_PAGES}"

    def ui_address(self, port: int = DEFAULT_PORT) -> str:
        """The tracking server's address, or else where `serve` listens."""
        return self.location if self.is_server else LOCAL_UI.format(port=port)


def _check_uri(uri: str) -> None:
    if not isinstance(uri, str):
        raise InputTypeError(f"A store's URI is text, as in sqlite:///mlflow.db, and not a {type(uri).__name__}.")
    try:
        parts = urlsplit(uri)
    except ValueError:  # its text may quote a password
        raise InputError("MLFLOW_TRACKING_URI cannot be read: percent-encode the special characters in it.") from None
    if parts.scheme == "sqlite" and not uri.startswith(database.SCHEME):
        raise InputError(f"MLFLOW_TRACKING_URI is {redact(uri)}: write three slashes, as in sqlite:///mlflow.db.")
    if parts.scheme in ("", "file") and uri != "databricks":
        raise InputError(
            f"MLFLOW_TRACKING_URI is the plain path {redact(uri)}: give a database, as in sqlite:///mlflow.db, or a"
            " server, as in http://localhost:5000."
        )
    if parts.scheme in ("http", "https") and "@" in parts.path + parts.query + parts.fragment:
        raise InputError("The password in MLFLOW_TRACKING_URI holds /, ? or #: put it in MLFLOW_TRACKING_PASSWORD.")


def _patience() -> float:
    text = os.environ.get("ABLATE_STORE_PATIENCE", "").strip()
    try:
        seconds = float(text or PATIENCE)
    except ValueError:
        seconds = math.nan
    if not seconds >= 0:
        raise InputError(f"ABLATE_STORE_PATIENCE is {text!r}: give the seconds to wait, such as {PATIENCE}.")
    return seconds


def _finished(run: "Run") -> bool:
    return run.info.status == "FINISHED"


def _record(run: "Run") -> RunRecord:
    ids = {"run_id": run.info.run_id, "experiment_id": run.info.experiment_id}
    return RunRecord(**layout.unpack(run.data.tags) | ids)
