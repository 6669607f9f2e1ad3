"""A library call leaves its caller's process as it found it, whatever our dependencies or a user's trainer do."""

import logging
import os
import random
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path

from ablate.messages import showing_messages


@contextmanager
def left_as_found(*import_folders: Path | None) -> Iterator[None]:
    """Meanwhile, modules can be imported from the working folder and from `import_folders`."""
    with ExitStack() as restore:
        restore.enter_context(chdir(Path.cwd()))
        restore.enter_context(showing_messages())
        restore.enter_context(warnings.catch_warnings())
        warnings.filterwarnings(
            "ignore", "IProgress not found"
        )  # about a notebook widget that MLflow's import looks for
        restore.callback(_put_environment, dict(os.environ))
        restore.callback(sys.path.__setitem__, slice(None), list(sys.path))
        restore.callback(logging.root.setLevel, logging.root.level)
        restore.callback(logging.root.handlers.__setitem__, slice(None), list(logging.root.handlers))
        restore.callback(random.setstate, random.getstate())
        if threading.current_thread() is threading.main_thread():  # no other thread can set a handler
            restore.callback(_put_handlers, {number: signal.getsignal(number) for number in signal.valid_signals()})
        if numpy := sys.modules.get("numpy"):
            restore.callback(numpy.random.set_state, numpy.random.get_state(legacy=False))
        if torch := sys.modules.get("torch"):
            restore.callback(torch.set_rng_state, torch.get_rng_state())
            restore.callback(_put_threads, torch.get_num_threads())
        sys.path += [str(folder.absolute()) for folder in (Path.cwd(), *import_folders) if folder]
        yield


def _put_environment(before: dict[str, str]) -> None:
    for name in os.environ.keys() - before.keys():
        del os.environ[name]
    os.environ.update({name: value for name, value in before.items() if os.environ.get(name) != value})


def _put_handlers(before: dict) -> None:
    for number, handler in before.items():
        if handler is not None and signal.getsignal(number) is not handler:  # None: set outside Python
            signal.signal(number, handler)


def _put_threads(count: int) -> None:
    if (torch := sys.modules["torch"]).get_num_threads() != count:
        torch.set_num_threads(count)
