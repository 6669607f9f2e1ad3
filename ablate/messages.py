"""What ablate says while it works. It goes to the logger `ablate`, and is printed unless that has a handler."""

import logging
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from tqdm import tqdm


class _Printer(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        tqdm.write(prefix + record.getMessage(), sys.stdout)  # without breaking a progress bar
        sys.stdout.flush()


@contextmanager
def showing_messages() -> Iterator[None]:
    logger = logging.getLogger("ablate")
    with ExitStack() as restore:
        if not logger.handlers:
            logger.addHandler(printer := _Printer())
            restore.callback(logger.removeHandler, printer)
            restore.callback(setattr, logger, "propagate", logger.propagate)
            restore.callback(logger.setLevel, logger.level)
            logger.propagate = False
            logger.setLevel(logger.level or logging.INFO)
        yield
