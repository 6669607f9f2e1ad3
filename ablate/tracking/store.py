"""The runs and studies in an MLflow store, as plain records."""

import functools
import itertools
import logging
import os
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast
from urllib.parse import urlsplit

from ablate.records import RunRecord, StudyRecord
from ablate.tracking import database, layout
from ablate.tracking.credentials import redact

if TYPE_CHECKING:
    from mlflow.entities import Experiment, Run

log = logging.getLogger(__name__)
Method = TypeVar("Method", bound=Callable[..., Any])

LOCAL_UI = "http://127.0.0.1:{port}"
DEFAULT_PORT = 5000
TRAINING_PAGES = "workflowType=machine_learning"  # or else the UI opens those about language models
OPENING_PATIENCE = 3  # seconds: a server that never answered is more likely mistyped than down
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
                return method(store, *args, **kwargs)
            except ERRORS as error:
                cause = redact(str(error)).strip().partition("\n")[0][:500]
                if not is_outage(error, store.is_sqlite):
                    refusals += 1
                    if refusals > TRIES_AFTER_REFUSAL:
                        raise OSError(f"The store at {store.location} cannot be used: {cause}") from None
                elif time.monotonic() >= deadline:
                    raise ConnectionError(
                        f"The store at {store.location} does not answer: check that it is up, then repeat the command."
                        f" ({cause})"
                    ) from None
                elif attempt == 0 and store.patience > OPENING_PATIENCE:
                    log.warning("The store at %s does not answer; trying for %g s.", store.location, store.patience)
            time.sleep(0.1 * 2 ** min(attempt, 5))
        return None

    return cast(Method, repeated)


class Store:
    """The store at `uri`, else at `MLFLOW_TRACKING_URI`, else `mlflow.db` in the working folder."""

    def __init__(self, uri: str | None = None, create: bool = True) -> None:
        uri = uri or os.environ.get("MLFLOW_TRACKING_URI", "").strip() or f"{database.SCHEME}mlflow.db"
        _check_uri(uri)
        self.path: Path | None
        self.path, self.secret_uri = database.locate(uri) if uri.startswith(database.SCHEME) else (None, uri)
        self.is_sqlite = self.path is not None
        self.is_server = urlsplit(uri).scheme in ("http", "https")
        self.location = str(self.path or redact(uri).rstrip("/"))
        if self.path and not create and not database.exists(self.path):
            raise FileNotFoundError(
                f"There is no store at {self.path}: go to the folder where the study ran, or set MLFLOW_TRACKING_URI."
            )
        self.patience: float = OPENING_PATIENCE
        self._open()
        self.patience = float(os.environ.get("ABLATE_STORE_PATIENCE") or 300)

    @_patient
    def _open(self) -> None:
        from ablate.tracking.client import Client

        if self.path and not database.exists(self.path):
            database.create(self.path, Client)
        self._client = Client(self.secret_uri, self.path and self.path.parent / database.ARTIFACTS)
        if self.path:
            database.follow_move(self.path)
        else:
            self._client.find_experiment("Default")  # a server is not called until it is asked something

    @_patient
    def add(self, name: str, record: RunRecord, files: Mapping[str, bytes]) -> RunRecord:
        """Store a run in place of its failed or cut-off attempts. A run that has already finished stays as it is."""
        experiment = self._client.ensure_experiment(name)
        earlier = self._client.search([experiment], {layout.KEY: record.key})
        kept = next(filter(_finished, earlier), None) or self._client.write_run(experiment, record, files)
        self._client.delete(run for run in earlier if run is not kept)
        return _record(kept)

    @_patient
    def runs(self, name: str) -> list[RunRecord]:
        """One record per key, oldest first: the finished run, or else the last failure."""
        chosen: dict[str, Run] = {}
        for run in self._client.search(self._client.find_experiment(name), {layout.KIND: "run"}):
            key = run.data.tags[layout.KEY]
            if run.info.status in ("FINISHED", "FAILED") and not (key in chosen and _finished(chosen[key])):
                chosen[key] = run
        return [_record(run) for run in chosen.values()]

    def reuse(self, name: str, jobs: Sequence[RunRecord]) -> dict[str, RunRecord]:
        """The jobs that have already finished, by key and as they are asked now. Other experiments' are copied in."""
        wanted, found = {job.key: job for job in jobs}, {}
        for run in self.runs(name):
            if run.key in wanted and run.status == "finished":
                found[run.key] = run.asked_as(wanted[run.key])
                if layout.to_json(found[run.key]) != layout.to_json(run):
                    self._rewrite(found[run.key])
        for run, files in self._finished_elsewhere(name, [key for key in wanted if key not in found]):
            found[run.key] = self.add(name, replace(run.asked_as(wanted[run.key]), run_id="", experiment_id=""), files)
        return found

    @_patient
    def _rewrite(self, record: RunRecord) -> None:
        self._client.tag_run(record.run_id, layout.run_tags(record))

    @_patient
    def _finished_elsewhere(self, name: str, keys: Sequence[str]) -> list[tuple[RunRecord, dict[str, bytes]]]:
        others = [experiment for experiment in self._client.experiments() if experiment.name != name]
        runs = [next(filter(_finished, self._client.search(others, {layout.KEY: key})), None) for key in keys]
        return [(_record(run), self._client.download(run.info.run_id)) for run in runs if run]

    @_patient
    def read(self, record: RunRecord, filename: str) -> bytes:
        files = self._client.download(record.run_id, only=filename)
        if not files:
            raise FileNotFoundError(f"The run '{layout.run_name(record)}' in {self.location} has no file {filename}.")
        return files[filename]

    @_patient
    def tested_recipes(self, data: str) -> int:
        """How many recipes have been scored on this corpus's test split. Deleting a run does not unsee its score."""
        everywhere = self._client.experiments(deleted_too=True)
        runs = map(_record, self._client.search(everywhere, {layout.KIND: "run", "split": "test"}, deleted_too=True))
        scored = [run for run in runs if run.data == data and run.status == "finished" and run.parts]
        return len({frozenset(part["fingerprint"] for part in run.parts) for run in scored})

    @_patient
    def save_study(self, study: StudyRecord, files: Sequence[Path] = ()) -> None:
        self._client.write_report(self._client.ensure_experiment(study.name), layout.study_tags(study), files)

    @_patient
    def study(self, name: str) -> StudyRecord | None:
        return next(iter(self._studies_in(self._client.find_experiment(name))), None)

    @_patient
    def studies(self) -> list[StudyRecord]:
        """The one saved last comes last."""
        return self._studies_in(self._client.experiments())

    def _studies_in(self, experiments: Sequence["Experiment"]) -> list[StudyRecord]:
        names = {experiment.experiment_id: experiment.name for experiment in experiments}  # the UI can rename them
        reports = {run.info.experiment_id: run for run in self._client.search(experiments, {layout.KIND: "study"})}
        return [replace(StudyRecord(**layout.unpack(run.data.tags)), name=names[id_]) for id_, run in reports.items()]

    def names(self) -> list[str]:
        return list(self.experiment_ids())

    @_patient
    def experiment_ids(self) -> dict[str, str]:
        """Our experiments by name, oldest first."""
        experiments = sorted(self._client.experiments(), key=lambda experiment: experiment.creation_time or 0)
        return {experiment.name: experiment.experiment_id for experiment in experiments}

    @_patient
    def save_view(self, name: str) -> None:
        self._client.tag(self.experiment_ids()[name], *layout.view_tag(self.runs(name)))

    def link(self, record: RunRecord) -> str:
        return f"{self.ui_address()}/#/experiments/{record.experiment_id}/runs/{record.run_id}?{TRAINING_PAGES}"

    def ui_address(self, port: int = DEFAULT_PORT) -> str:
        return self.location if self.is_server else LOCAL_UI.format(port=port)


def _check_uri(uri: str) -> None:
    parts = urlsplit(uri)
    if parts.scheme in ("", "file") and uri != "databricks":
        raise ValueError(
            f"MLFLOW_TRACKING_URI is the plain path {redact(uri)}: give a database, as in sqlite:///mlflow.db, or a"
            " server, as in http://localhost:5000."
        )
    if parts.scheme in ("http", "https") and "@" in parts.path + parts.query + parts.fragment:
        raise ValueError("The password in MLFLOW_TRACKING_URI holds /, ? or #: put it in MLFLOW_TRACKING_PASSWORD.")


def _finished(run: "Run") -> bool:
    return run.info.status == "FINISHED"


def _record(run: "Run") -> RunRecord:
    ids = {"run_id": run.info.run_id, "experiment_id": run.info.experiment_id}
    return RunRecord(**layout.unpack(run.data.tags) | ids)
