"""A new store that is made while the first run trains, since importing MLflow and making its tables take seconds."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from tempfile import TemporaryFile
from typing import Any

from ablate.records import RunRecord, StudyRecord
from ablate.tracking import database
from ablate.tracking.store import Store


class LateStore(Store):
    """While its SQLite file is missing, it is empty and holds back what an experiment notes before its first run."""

    def _open(self) -> None:
        self._held: list[Callable[[], None]] = []
        self._is_open = False
        if self.is_missing() and self.path:  # a folder that cannot take the file must not cost a run
            self.path.parent.mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=self.path.parent).close()

    @cached_property
    def _client(self) -> Any:  # type: ignore[override]
        """Whatever else is asked of the store makes it at once, which puts the real client here."""
        self.catch_up()
        return self._client

    def is_missing(self) -> bool:
        """If another process has made the file meanwhile, this opens it."""
        if not self._is_open and (not self.path or database.exists(self.path)):
            self.catch_up()
        return not self._is_open

    def catch_up(self) -> None:
        if not self._is_open:
            super()._open()
            self._is_open = True
        while self._held:
            self._held[0]()
            del self._held[0]  # only now, so that one that fails is tried again

    def newest_runs(self, name: str, count: int) -> list[RunRecord]:
        return [] if self.is_missing() else super().newest_runs(name, count)

    def study(self, name: str) -> StudyRecord | None:
        return None if self.is_missing() else super().study(name)

    def reuse(self, name: str, jobs: Sequence[RunRecord]) -> dict[str, RunRecord]:
        return {} if self.is_missing() else super().reuse(name, jobs)

    def save_study(self, *args: Any, **kwargs: Any) -> None:
        self._write(partial(super().save_study, *args, **kwargs))

    def note_test_use(self, name: str, runs: Sequence[RunRecord]) -> None:
        self._write(partial(super().note_test_use, name, runs))

    def _write(self, write: Callable[[], None]) -> None:
        self._held.append(write)
        if not self.is_missing():
            self.catch_up()
