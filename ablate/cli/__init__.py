"""The `ablate` command. Each command imports what it needs when it runs, so that help is instant."""

import os
import signal
import sys
from argparse import Namespace
from collections.abc import Sequence

from ablate.cli.arguments import parse
from ablate.tracking import redact


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parse(sys.argv[1:] if argv is None else argv)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return _dispatch(arguments)
    except KeyboardInterrupt:
        print("\nStopped. Finished runs are kept: the same command goes on from there.", file=sys.stderr)
        return 130
    except (ValueError, TypeError, OSError, ImportError) as error:
        if os.environ.get("ABLATE_DEBUG"):
            raise
        print(f"ablate: {redact(str(error))}", file=sys.stderr)
        return 1 if isinstance(error, ChildProcessError) else 2  # a run that failed, or a mistake


def _dispatch(arguments: Namespace) -> int:
    if arguments.command == "report":
        from ablate.cli.reports import report

        return report(arguments)
    if arguments.command == "ui":
        from ablate.tracking import Store, serve

        serve(Store(create=False), port=arguments.port, name=arguments.name)
        return 0
    from ablate.cli.app import run

    return run(arguments)
