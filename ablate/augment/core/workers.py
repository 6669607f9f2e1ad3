"""Which task of a process pool is running. No pool tells its tasks that, so it is read from the stack."""

import inspect
import os
import sys
from collections.abc import Iterator
from types import FrameType
from typing import NamedTuple

_LIBRARIES = ("multiprocessing", "multiprocess")  # Hugging Face's `datasets` uses the second
_IMPORTING = ("_find_and_load", "_fixup_main_from_path", "_fixup_main_from_name")


class Task(NamedTuple):
    pool: str  # the module of the worker's loop
    job: int  # a `Pool` numbers each `map` or `apply` of a program
    number: int | None  # None between tasks


class Place(NamedTuple):
    process: int
    task: Task | None


def here() -> Place:
    return Place(os.getpid(), _task() if is_worker() else None)


def is_worker() -> bool:
    return any(module.current_process().name != "MainProcess" for module in map(sys.modules.get, _LIBRARIES) if module)


def is_joblibs(task: Task | None) -> bool:
    """joblib sizes its tasks by the clock, so their numbers differ from run to run."""
    return task is not None and "loky" in task.pool


def is_setting_up() -> bool:
    """Tell whether every worker runs this same code, in an initializer or on an import."""
    if not is_worker():
        return False
    is_between_tasks = (task := _task()) is not None and task.number is None
    return is_between_tasks or any(frame.f_code.co_name in _IMPORTING for frame in _frames())


def is_spawning() -> bool:
    contexts = (sys.modules.get(f"{library}.context") for library in _LIBRARIES)
    return any(context and context.get_spawning_popen() for context in contexts)


def next_jobs() -> dict[str, int]:
    """Return the number that each library's `Pool` will give to its next job."""
    counters = {f"{name}.pool": getattr(sys.modules.get(f"{name}.pool"), "job_counter", 0) for name in _LIBRARIES}
    return {pool: int("".join(filter(str.isdigit, repr(counter)))) for pool, counter in counters.items()}


def _task() -> Task | None:
    for frame in _frames():
        function, module = frame.f_code.co_name, str(frame.f_globals.get("__name__"))
        if function == "worker" and module.removesuffix(".pool") in _LIBRARIES:
            return Task(module, frame.f_locals.get("job", 0), frame.f_locals.get("i"))
        if function == "_process_worker":  # of concurrent.futures, or of joblib
            return Task(module, 0, getattr(frame.f_locals.get("call_item"), "work_id", None))
    return None


def _frames() -> Iterator[FrameType]:
    """Yield this process's own frames. Below them, a forked process still has its parent's."""
    frame = inspect.currentframe()
    while frame and frame.f_code.co_name != "_bootstrap":
        yield frame
        frame = frame.f_back
