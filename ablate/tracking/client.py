"""MLflow's client, with the few operations that ablate needs made safe to repeat."""

import shutil
import sqlite3
import time
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

from ablate.errors import InputError, MissingModuleError
from ablate.records import FORMAT, RunRecord
from ablate.tracking import formats, layout
from ablate.tracking.isolation import default_environment, undoing_imports

with undoing_imports():
    from mlflow import MlflowClient, MlflowException
    from mlflow.entities import Experiment, FileInfo, Metric, Param, Run, RunTag, ViewType
    from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
    from mlflow.store.artifact.local_artifact_repo import LocalArtifactRepository
    from requests import RequestException
    from sqlalchemy.exc import SQLAlchemyError

ERRORS = (MlflowException, RequestException, SQLAlchemyError, sqlite3.Error)
PAGE = 5000
METRICS_PER_BATCH, PARAMS_PER_BATCH = 900, 100  # MLflow takes 1,000 in all


def is_outage(error: Exception, local: bool) -> bool:
    """Whether waiting may help."""
    if local:
        return "database is locked" in str(error)
    if isinstance(error, MlflowException):
        return error.get_http_status_code() >= 429
    response = getattr(error, "response", None)
    return response is None or response.status_code >= 429


def create_tables(uri: str) -> None:
    """Without a pool of connections, the file is closed afterwards even if this fails."""
    with default_environment({"MLFLOW_SQLALCHEMYSTORE_POOLCLASS": "NullPool"}):
        Client(uri).close()


class Client:
    def __init__(self, uri: str, artifacts: Path | None = None) -> None:
        try:
            with undoing_imports():  # of the database's driver
                self._mlflow = MlflowClient(uri)
        except ModuleNotFoundError as error:
            raise MissingModuleError(f"This store needs the module {error.name}: install it with pip.") from None
        except ValueError:  # its text may quote a password
            raise InputError("MLFLOW_TRACKING_URI cannot be read: check its port and its options.") from None
        self._backend = self._mlflow._tracking_client.store
        self._uri = uri
        self._artifacts = artifacts

    def close(self) -> None:
        """Let go of a database until the next call. MLflow would hold it open for ever, even once it is deleted."""
        self._backend.engine.dispose()

    def experiments(self, deleted_too: bool = False) -> list[Experiment]:
        found = _all_pages(self._mlflow.search_experiments, view_type=_view(deleted_too))
        return [experiment for experiment in found if layout.FORMAT_TAG in experiment.tags]

    def find_experiment(self, name: str) -> list[Experiment]:
        """The experiment of this name, if there is one, as a list to search in."""
        experiment = self._mlflow.get_experiment_by_name(name)
        if experiment is None or experiment.lifecycle_stage != "active":
            return []
        formats.check(int(experiment.tags.get(layout.FORMAT_TAG, FORMAT)))
        return [experiment]

    def ensure_experiment(self, name: str) -> Experiment:
        for experiment in self.find_experiment(name):
            if experiment.tags.get(layout.FORMAT_TAG) != str(FORMAT):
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

    def search(self, experiments: Sequence[Experiment], tags: Mapping[str, str], most: int = 0) -> list[Run]:
        """The runs with these tags, or the newest `most`, oldest first. The values are ours, never a user's text."""
        if not experiments:
            return []
        search = (
            partial(self._mlflow.search_runs, max_results=most)
            if most
            else partial(_all_pages, self._mlflow.search_runs)
        )
        runs = search(
            experiment_ids=[experiment.experiment_id for experiment in experiments],
            filter_string=" AND ".join(f"tags.`{name}` = '{value}'" for name, value in tags.items()),
        )
        return sorted(runs, key=lambda run: (run.info.end_time or float("inf"), run.info.run_id))

    def write_run(self, experiment: Experiment, record: RunRecord, files: Mapping[str, bytes]) -> Run:
        """The status is set last: a run that is still RUNNING was cut off."""
        now = int(time.time() * 1000)
        start = now - int(record.seconds * 1000)
        run = self._mlflow.create_run(experiment.experiment_id, start, layout.run_tags(record), layout.run_name(record))
        self._log(
            run.info.run_id,
            metrics=[Metric(key, float(value), now, step) for key, value, step in layout.metrics(record)],
            params=[Param(key, value) for key, value in layout.shown(record.params).items()],
        )
        with TemporaryDirectory() as folder:
            for name, content in {**files, **layout.own_files(record)}.items():
                Path(folder, name).write_bytes(content)
            self._files_of(run).log_artifacts(folder)
        self._mlflow.set_terminated(run.info.run_id, record.status.upper(), now)
        return run

    def _log(self, run_id: str, metrics: list[Metric], params: list[Param]) -> None:
        """MLflow's client would tie the metrics to the caller's active model, so they go straight to its store."""
        while metrics or params:
            self._backend.log_batch(run_id, metrics[:METRICS_PER_BATCH], params[:PARAMS_PER_BATCH], tags=[])
            metrics, params = metrics[METRICS_PER_BATCH:], params[PARAMS_PER_BATCH:]

    def write_report(
        self,
        experiment: Experiment,
        tags: dict[str, str],
        params: Mapping[str, str] | None,
        files: Mapping[str, Path],
        keep_earlier: bool,
    ) -> None:
        """A param cannot change, so other params take a new run. The one before stays among MLflow's deleted runs."""
        found = self.search([experiment], {layout.KIND: "study"})
        if found and params in (None, found[-1].data.params) and not keep_earlier:
            run = found.pop()
        else:
            run = self._mlflow.create_run(experiment.experiment_id, run_name="report")
            self.add_params(run, params or {})
        if files:
            self._replace_files(run, files)
        self._mlflow.set_terminated(run.info.run_id)
        self.tag_run(run.info.run_id, tags)  # last: until then the one before stands
        self.delete(found)

    def add_params(self, run: Run, params: Mapping[str, str]) -> None:
        self._log(
            run.info.run_id, [], [Param(key, value) for key, value in params.items() if key not in run.data.params]
        )

    def _replace_files(self, run: Run, files: Mapping[str, Path]) -> None:
        stored = self._files_of(run)
        with TemporaryDirectory() as folder:
            for name, file in files.items():
                Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, Path(folder, name))
            stored.log_artifacts(folder)
        _delete_others(stored, {path for name in map(PurePosixPath, files) for path in (name, *name.parents)})

    def tag(self, experiment_id: str, key: str, value: str) -> None:
        self._mlflow.set_experiment_tag(experiment_id, key, value)

    def tag_run(self, run_id: str, tags: Mapping[str, str]) -> None:
        self._mlflow.log_batch(run_id, tags=[RunTag(key, value) for key, value in tags.items()], synchronous=True)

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


def _delete_others(stored: Any, kept: set[PurePosixPath], folder: str | None = None) -> None:
    for entry in stored.list_artifacts(folder):
        if PurePosixPath(entry.path) not in kept:
            _delete(stored, entry)
        elif entry.is_dir:
            _delete_others(stored, kept, entry.path)


def _delete(stored: Any, entry: FileInfo) -> None:
    if not isinstance(stored, LocalArtifactRepository):
        stored.delete_artifacts(entry.path)
    elif entry.is_dir:  # MLflow's own deletion would decode a % in the path, and look in another folder
        shutil.rmtree(Path(stored.artifact_dir, entry.path))
    else:
        Path(stored.artifact_dir, entry.path).unlink(missing_ok=True)


def _view(deleted_too: bool) -> int:
    return ViewType.ALL if deleted_too else ViewType.ACTIVE_ONLY


def _all_pages(search: Callable[..., Any], **query: Any) -> list[Any]:
    page = search(max_results=PAGE, **query)
    found = list(page)
    while page.token:
        page = search(max_results=PAGE, page_token=page.token, **query)
        found += page
    return found
