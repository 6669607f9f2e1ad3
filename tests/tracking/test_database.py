"""Windows moves and deletes no file that is open. Linux does, so these tests look at the descriptors."""

from pathlib import Path

import psutil
import pytest

from ablate.tracking import Store
from ablate.tracking.outbox import Outbox


def open_files():
    return [Path(file.path) for file in psutil.Process().open_files()]


@pytest.fixture
def touched(monkeypatch):
    """The names of the files that were moved or deleted, each of which must be closed by then."""
    names = []

    def refusing_open_files(real):
        def method(path, *args, **kwargs):
            assert path.resolve() not in open_files()
            names.append(path.name)
            return real(path, *args, **kwargs)

        return method

    for name in ("replace", "unlink"):
        monkeypatch.setattr(Path, name, refusing_open_files(getattr(Path, name)))
    return names


def test_files_are_closed_when_moved_or_deleted_and_once_the_store_is_closed_or_gone(tmp_path, record, touched):
    store, outbox = Store(f"sqlite:///{tmp_path}/new.db"), Outbox("closed")
    outbox.put(record(), {})
    (outbox.folder / "run-damaged.zip").write_bytes(b"PK")
    assert len(outbox.deliver(store)) == 1
    assert {"new.db", "run-damaged.zip"} <= set(touched)
    store.close()
    assert store.path not in open_files()
    assert store.names() == ["closed"]
    del store
    assert tmp_path / "new.db" not in open_files()


def test_a_creation_that_is_interrupted_leaves_nothing_open(tmp_path, monkeypatch):
    def interrupted(engine):
        engine.connect().close()
        raise KeyboardInterrupt

    monkeypatch.setattr("mlflow.store.db.utils._initialize_tables", interrupted)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("shutil.rmtree", lambda *args, **kwargs: None)  # a deleted file would not be listed as open
        Store(f"sqlite:///{tmp_path}/new.db")
    assert not [path for path in open_files() if tmp_path in path.parents]
    assert not (tmp_path / "new.db").exists()
