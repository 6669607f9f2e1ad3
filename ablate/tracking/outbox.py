"""Where a worker leaves a finished run, so that it needs no MLflow and a store that is away loses nothing."""

import io
import logging
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from zipfile import ZipFile

from filelock import FileLock

from ablate.errors import AblateError
from ablate.files import atomic, work_folder
from ablate.records import RunRecord
from ablate.tracking import layout
from ablate.tracking.store import Store

log = logging.getLogger(__name__)

ABANDONED_AFTER = 3600  # seconds after which a half-written file has no writer left


class Outbox:
    """The runs that wait to enter one experiment, each a zip file under `.ablate/outbox/`."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.folder = work_folder("outbox") / layout.safe_name(name)

    def put(self, record: RunRecord, files: Mapping[str, bytes]) -> None:
        """Leave a run that has ended, with its files by name."""
        parcel = self.folder / f"run-{time.time_ns()}-{uuid.uuid4().hex}.zip"
        with atomic(parcel) as partial, ZipFile(partial, "w") as archive:
            for name, content in {**files, layout.RECORD_FILE: layout.to_json(record).encode()}.items():
                archive.writestr(name, content)

    def deliver(self, store: Store) -> list[RunRecord]:
        """Move what waits into the store. A parcel goes only once its run is whole there, and adding twice is safe."""
        self.folder.mkdir(parents=True, exist_ok=True)
        delivered = []
        with FileLock(self.folder / "lock"):
            for parcel, record, files in self._parcels():
                delivered.append(store.add(self.name, record, files))
                parcel.unlink()
        for partial in self.folder.glob(".partial-*"):
            with suppress(FileNotFoundError, PermissionError):  # just completed, or on Windows still open
                if time.time() - partial.stat().st_mtime > ABANDONED_AFTER:
                    partial.unlink()
        return delivered

    def _parcels(self) -> Iterator[tuple[Path, RunRecord, dict[str, bytes]]]:
        for parcel in sorted(self.folder.glob("run-*.zip")):
            try:
                content = parcel.read_bytes()  # apart from unpacking, as a disk that fails now may work later
            except FileNotFoundError:  # delivered meanwhile
                continue
            if unpacked := _unpack(content):
                yield parcel, *unpacked
            else:
                log.warning("Dropped the damaged file %s. Its run is trained again when it is asked for.", parcel)
                parcel.unlink(missing_ok=True)


def _unpack(content: bytes) -> tuple[RunRecord, dict[str, bytes]] | None:
    """The run and its files, or None if they are damaged. A newer format is no damage, and raises."""
    try:
        with ZipFile(io.BytesIO(content)) as archive:
            files = {name: archive.read(name) for name in archive.namelist()}
        return RunRecord(**layout.from_json(files.pop(layout.RECORD_FILE))), files
    except (AblateError, MemoryError):
        raise
    except Exception:  # zipfile raises a dozen kinds, and a cut parcel can even pass for the .npz inside it
        return None
