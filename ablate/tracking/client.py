"""MLflow's client, with the few operations that ablate needs made safe to repeat."""

import logging
import os
import sqlite3
import time
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ablate.records import FORMAT, RunRecord
from ablate.tracking import layout

ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",  # read at import
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",  # it would print the credentials too
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",  # the store repeats whole operations instead
}
os.environ.update(ENVIRONMENT | dict(os.environ))

from mlflow import MlflowClient, MlflowException  # noqa: E402
from mlflow.entities import Experiment, Metric, Param, Run, RunTag, ViewType  # noqa: E402
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository  # noqa: E402
from requests import RequestException  # noqa: E402
from sqlalchemy.exc import SQLAlchemyError  # noqa: E402

# MLflow logs a traceback, URI included, for errors that it also raises.
logging.getLogger("mlflow").setLevel(logging.CRITICAL)

ERRORS = (MlflowException, RequestException, SQLAlchemyError, sqlite3.Error)
PAGE = 5000


def is_outage(error: Exception, local: bool) -> bool:
    """Whether waiting may help."""
    if local:
        return "database is locked" in str(error)
    if isinstance(error, MlflowException):
        return error.get_http_status_code() >= 429
    response = getattr(error, "response", None)
    return response is None or response.status_code >= 429


class Client:
    def __init__(self, uri: str, artifacts: Path | None = None) -> None:
        self._mlflow = MlflowClient(uri)
        self._uri = uri
        self._artifacts = artifacts

    def experiments(self, deleted_too: bool = False) -> list[Experiment]:
        found = _all_pages(self._mlflow.search_experiments, view_type=_view(deleted_too))
        return [experiment for experiment in found if layout.FORMAT_TAG in experiment.tags]

    def find_experiment(self, name: str) -> list[Experiment]:
        """The experiment of this name, if there is one, as a list to search in."""
        experiment = self._mlflow.get_experiment_by_name(name)
        if experiment is None or experiment.lifecycle_stage != "active":
            return []
        layout.check_format(int(experiment.tags.get(layout.FORMAT_TAG, FORMAT)))
        return [experiment]

    def ensure_experiment(self, name: str) -> Experiment:
        for experiment in self.find_experiment(name):
            if layout.FORMAT_TAG not in experiment.tags:
                self.tag(experiment.experiment_id, layout.FORMAT_TAG, str(FORMAT))
            return experiment
        self._free_name(name)
        location = None
        if self._artifacts:
            folder = self._artifacts / uuid.uuid4().hex
            folder.mkdir(parents=True)
            location = folder.as_uri()
        tags = {layout.FORMAT_TAG: str(FORMAT), "mlflow.experimentKind": "custom_model_development"}
        return self._mlflow.get_experiment(self._mlflow.create_experiment(name, location, tags))

    def _free_name(self, name: str) -> None:
        """A deleted experiment keeps its name, and only a live one can be renamed."""
        experiment = self._mlflow.get_experiment_by_name(name)
        if experiment and experiment.lifecycle_stage == "deleted":
            self._mlflow.restore_experiment(experiment.experiment_id)
            self._mlflow.rename_experiment(experiment.experiment_id, f"{name} (deleted {experiment.experiment_id})")
            self._mlflow.delete_experiment(experiment.experiment_id)

    def search(
        self, experiments: Sequence[Experiment], tags: Mapping[str, str], deleted_too: bool = False
    ) -> list[Run]:
        """The runs with these tags, oldest first. The values are ours, never a user's text."""
        if not experiments:
            return []
        runs = _all_pages(
            self._mlflow.search_runs,
            experiment_ids=[experiment.experiment_id for experiment in experiments],
            filter_string=" AND ".join(f"tags.`{name}` = '{value}'" for name, value in tags.items()),
            run_view_type=_view(deleted_too),
        )
        return sorted(runs, key=lambda run: (run.info.end_time or float("inf"), run.info.run_id))

    def write_run(self, experiment: Experiment, record: RunRecord, files: Mapping[str, bytes]) -> Run:
        """The status is set last: a run that is still RUNNING was cut off."""
        now = int(time.time() * 1000)
        start = now - int(record.seconds * 1000)
        run = self._mlflow.create_run(experiment.experiment_id, start, layout.run_tags(record), layout.run_name(record))
        self._mlflow.log_batch(
            run.info.run_id,
            metrics=[Metric(key, value, now, step) for key, value, step in layout.metrics(record)],
            params=[Param(key, value) for key, value in layout.shown(record.params).items()],
        )
        with TemporaryDirectory() as folder:
            for name, content in {**files, **layout.own_files(record)}.items():
                Path(folder, name).write_bytes(content)
            self._files_of(run).log_artifacts(folder)
        self._mlflow.set_terminated(run.info.run_id, record.status.upper(), now)
        return run

    def write_report(self, experiment: Experiment, tags: dict[str, str], files: Iterable[Path]) -> None:
        found = self.search([experiment], {layout.KIND: "study"})
        run, *twins = found or [self._mlflow.create_run(experiment.experiment_id, tags=tags, run_name="report")]
        self.tag_run(run.info.run_id, tags)
        for file in files:
            self._files_of(run).log_artifact(str(file))
        self._mlflow.set_terminated(run.info.run_id)
        self.delete(twins)

    def tag(self, experiment_id: str, key: str, value: str) -> None:
        self._mlflow.set_experiment_tag(experiment_id, key, value)

    def tag_run(self, run_id: str, tags: Mapping[str, str]) -> None:
        self._mlflow.log_batch(run_id, tags=[RunTag(key, value) for key, value in tags.items()])

    def delete(self, runs: Iterable[Run]) -> None:
        for run in runs:
            self._mlflow.delete_run(run.info.run_id)

    def download(self, run_id: str, only: str | None = None) -> dict[str, bytes]:
        """The run's files, or only the named one. Those that are gone are left out."""
        files = self._files_of(self._mlflow.get_run(run_id))
        names = [file.path for file in files.list_artifacts() if not file.is_dir and only in (None, file.path)]
        with TemporaryDirectory() as folder:
            return {name: Path(files.download_artifacts(name, folder)).read_bytes() for name in names}

    def _files_of(self, run: Run) -> Any:
        return get_artifact_repository(run.info.artifact_uri, tracking_uri=self._uri)


def _view(deleted_too: bool) -> int:
    return ViewType.ALL if deleted_too else ViewType.ACTIVE_ONLY


def _all_pages(search: Callable[..., Any], **query: Any) -> list[Any]:
    page = search(max_results=PAGE, **query)
    found = list(page)
    while page.token:
        page = search(max_results=PAGE, page_token=page.token, **query)
        found += page
    return found
