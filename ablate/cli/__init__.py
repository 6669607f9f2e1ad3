"""The `ablate` command: argv in, text out. Each command imports what it needs when it runs, so that help is instant."""

import errno
import io
import os
import signal
import sys
from collections.abc import Sequence

from ablate.cli.arguments import parse
from ablate.cli.start import start
from ablate.errors import AblateError, RunFailedError


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status: 0, 1 if a run failed, 2 for a mistake, 130 if it was stopped."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # Windows would write a file in a code page that has no "−"
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    arguments = parse(sys.argv[1:] if argv is None else argv)
    from ablate.cli import commands
    from ablate.tracking.credentials import redact

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        start(arguments)
        return getattr(commands, arguments.command)(arguments) or 0
    except KeyboardInterrupt:
        print("\nStopped. Finished runs are kept: the same command goes on from there.", file=sys.stderr)
        return 130
    except (AblateError, OSError) as error:  # the latter as from a full disk. Any other is a bug, and shows as one.
        if os.environ.get("ABLATE_DEBUG"):
            raise
        cause = str(error)
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            place = error.filename or "the working files"
            cause = f"The disk that holds {place} is full: make room, and repeat the command."
        print(f"ablate: {redact(cause)}", file=sys.stderr)
        return 1 if isinstance(error, RunFailedError) else 2
