"""The first seconds of a command, which go to imports."""

import gc
import sys
from argparse import Namespace
from importlib import import_module

from ablate.execution.allocator import keep_freed_memory

LOADING = "Loading PyTorch and the data..."
# For each command, its first line, and the module that brings in its libraries.
STARTS = {
    "data": ("Reading the data...", "ablate.commands.survey"),
    "probe": (LOADING, "ablate.commands.probe"),
    "tune": (LOADING, "ablate.commands.tune"),
    "confirm": (LOADING, "ablate.commands.confirm"),
    "study": (LOADING, "ablate.commands.study"),
    "train": (LOADING, "ablate.commands.train"),
    "report": ("Reading the scores...", "ablate.report"),
    "preview": (LOADING, "ablate.commands.listen"),
    "export": (LOADING, "ablate.commands.listen"),
    "replay": (LOADING, "ablate.commands.listen"),
    "ui": ("Opening the store...", "ablate.tracking"),
}


def start(arguments: Namespace) -> None:
    line, module = STARTS[arguments.command]
    if not getattr(arguments, "cfg", None):  # which prints YAML alone
        print(line, flush=True)
    if module in sys.modules:
        return
    keep_freed_memory()
    # Imports make a million objects that stay. The collector would walk through them again and again, also at exit.
    gc.disable()
    try:
        import_module(module)
        gc.freeze()
    finally:
        gc.enable()
