"""The SQLite file behind a local store: find it, create it whole, and follow it when its folder moves."""

import re
import shutil
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote, unquote

from filelock import FileLock

from ablate.tracking.layout import FORMAT_TAG

SCHEME = "sqlite:///"
ARTIFACTS = "mlartifacts"
OPTIONS = re.compile(r"\?\w+=[^/]*$")  # "?timeout=30"; any other "?" belongs to the path


def locate(uri: str) -> tuple[Path, str]:
    """The file, and a URI that leads MLflow to it. People paste a path as it is, and programs percent-encode it."""
    typed = OPTIONS.sub("", uri.removeprefix(SCHEME))
    as_typed, decoded = Path(typed).expanduser(), Path(unquote(typed)).expanduser()
    path = (as_typed if as_typed.parent.is_dir() else decoded).resolve()
    return path, uri_of(path) + uri.removeprefix(SCHEME + typed)


def uri_of(path: Path) -> str:
    return SCHEME + quote(path.as_posix())


def exists(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def create(path: Path, initialise: Callable[[str], object]) -> None:
    """Build the database aside and move it into place: MLflow's own creation survives neither a kill nor a rival.

    `initialise` must leave the file closed, since Windows moves and deletes no open file.
    """
    building = path.with_name(f"{path.name}.building")
    lock = path.with_name(f"{path.name}.lock")
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(lock):
        if not exists(path):
            building.mkdir(exist_ok=True)
            with TemporaryDirectory(dir=building, ignore_cleanup_errors=True) as folder:
                initialise(uri_of(Path(folder, path.name)))
                _tidy_default_experiment(Path(folder, path.name), path.parent / ARTIFACTS / "0")
                Path(folder, path.name).replace(path)
        shutil.rmtree(building, ignore_errors=True)
    with suppress(FileNotFoundError, PermissionError):  # on Windows, a rival that has it open removes it
        lock.unlink()  # whoever still waits for it will find the database


def _tidy_default_experiment(path: Path, artifacts: Path) -> None:
    """MLflow would keep its files in mlruns/ of whichever folder the store was created from."""
    artifacts.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE experiments SET artifact_location = ?", [artifacts.as_uri()])


def follow_move(path: Path) -> None:
    """Point our experiments at the artifacts beside the database. MLflow keeps absolute paths and cannot edit them."""
    ours = (
        "SELECT experiment_id, artifact_location FROM experiments WHERE artifact_location LIKE 'file:%/mlartifacts/%'"
        " AND (experiment_id = 0 OR experiment_id IN (SELECT experiment_id FROM experiment_tags WHERE key = ?))"
    )
    with closing(sqlite3.connect(path, timeout=60)) as database, database:
        for experiment, old in database.execute(ours, [FORMAT_TAG]).fetchall():
            folder = path.parent / ARTIFACTS / unquote(old).rpartition("/")[2]
            if old == folder.as_uri() or not folder.is_dir():
                continue
            move = {"id": experiment, "new": folder.as_uri()}
            database.execute("UPDATE experiments SET artifact_location = :new WHERE experiment_id = :id", move)
            database.execute(
                "UPDATE runs SET artifact_uri = :new || '/' || run_uuid || '/artifacts' WHERE experiment_id = :id", move
            )
