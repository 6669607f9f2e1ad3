"""Where a worker leaves a finished run, so that it needs no MLflow and a store that is away loses nothing."""

import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from filelock import FileLock

from ablate.files import atomic, work_folder
from ablate.records import RunRecord
from ablate.tracking import layout
from ablate.tracking.store import Store

ABANDONED_AFTER = 3600  # seconds after which a half-written file has no writer left


class Outbox:
    """The runs that wait to enter one experiment, each a zip file."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.folder = work_folder("outbox") / layout.safe_name(name)

    def put(self, record: RunRecord, files: Mapping[str, bytes]) -> None:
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
            with suppress(FileNotFoundError):
                if time.time() - partial.stat().st_mtime > ABANDONED_AFTER:
                    partial.unlink()
        return delivered

    def _parcels(self) -> Iterator[tuple[Path, RunRecord, dict[str, bytes]]]:
        for parcel in sorted(self.folder.glob("run-*.zip")):
            try:
                with ZipFile(parcel) as archive:
                    files = {name: archive.read(name) for name in archive.namelist()}
            except (FileNotFoundError, BadZipFile):  # delivered meanwhile, or torn by a power cut and trained again
                parcel.unlink(missing_ok=True)
            else:
                yield parcel, RunRecord(**layout.from_json(files.pop(layout.RECORD_FILE))), files
