"""Telling calls apart in a process pool, where it is chance which worker gets a clip, and after how many others.

No pool tells a task its number, so that is read from the stack. A process outside any known pool is one task.
"""

import inspect
import multiprocessing
import os
import sys
from collections import Counter
from collections.abc import Iterator
from types import FrameType
from typing import NamedTuple

_LIBRARIES = ("multiprocessing", "multiprocess")  # Hugging Face's `datasets` uses the second
_IMPORTING = ("_find_and_load", "_fixup_main_from_path", "_fixup_main_from_name")
_MOST_INPUTS = 2**18


class PoolTask(NamedTuple):
    pool: str  # the module of the worker's loop
    job: int | None  # a program numbers its processes, and each `map` or `apply` of a `Pool`
    number: int | None  # None until the first task


class PoolCalls:
    """Knows a call by its task, its input and how often that input came in the task."""

    def __init__(self) -> None:
        # The process and task that alone use this object, and so can simply count their calls.
        self.owner = None if _is_setting_up() else (os.getpid(), _task())
        self.first_jobs = _next_jobs()  # what the program did before must not matter
        self.count = 0
        self._task: PoolTask | None = None
        self._inputs: Counter[int] = Counter()
        self._overflows = 0

    def is_needed(self) -> bool:
        process = os.getpid()
        return self.owner != (process, None) and self.owner != (process, _task())  # the first test is far quicker

    def next_key(self, checksum: int) -> tuple[int, ...]:
        task = None if in_joblib() else _task()
        if task != self._task:
            self._task, self._inputs, self._overflows = task, Counter(), 0
        elif len(self._inputs) == _MOST_INPUTS:
            self._inputs, self._overflows = Counter(), self._overflows + 1
        self.count += 1
        self._inputs[checksum] += 1
        numbers = ((task.job or 0) - self.first_jobs.get(task.pool, 0), task.number or 0) if task else ()
        return *numbers, checksum, self._inputs[checksum], self._overflows


def is_worker() -> bool:
    return any(module.current_process().name != "MainProcess" for module in map(sys.modules.get, _LIBRARIES) if module)


def in_joblib() -> bool:
    """joblib sizes its tasks by the clock, so their numbers, and those of the copies in them, differ in each run."""
    return (task := _task()) is not None and "loky" in task.pool


def is_spawning() -> bool:
    contexts = (sys.modules.get(f"{library}.context") for library in _LIBRARIES)
    return any(context and context.get_spawning_popen() for context in contexts)


def _is_setting_up() -> bool:
    """Tell whether every worker runs this same code, in an initializer or on an import."""
    if not is_worker():
        return False
    is_before_tasks = (task := _task()) is not None and task.number is None
    return is_before_tasks or any(frame.f_code.co_name in _IMPORTING for frame in _frames())


def _next_jobs() -> dict[str, int]:
    counters = {f"{name}.pool": getattr(sys.modules.get(f"{name}.pool"), "job_counter", 0) for name in _LIBRARIES}
    counters["process"] = getattr(multiprocessing.process, "_process_counter", 0)
    # Only its text shows the next number of an `itertools.count` without using it up.
    return {pool: int("".join(filter(str.isdigit, repr(counter)))) for pool, counter in counters.items()}


def _task() -> PoolTask | None:
    if not is_worker():
        return None
    for frame in _frames():
        function, module = frame.f_code.co_name, str(frame.f_globals.get("__name__"))
        if function == "worker" and module.removesuffix(".pool") in _LIBRARIES:
            return PoolTask(module, frame.f_locals.get("job"), frame.f_locals.get("i"))
        if function == "_process_worker":  # of concurrent.futures, or of joblib
            return PoolTask(module, None, getattr(frame.f_locals.get("call_item"), "work_id", None))
    numbers = multiprocessing.current_process()._identity
    return PoolTask("process", numbers[-1], 0) if numbers else None


def _frames() -> Iterator[FrameType]:
    """Yield this process's own frames. Below them, a forked process still has its parent's."""
    frame = inspect.currentframe()
    while frame and frame.f_code.co_name != "_bootstrap":
        yield frame
        frame = frame.f_back
