"""A program written against a release keeps working. names.json lists what the releases offered."""

import importlib
import inspect
import json
from pathlib import Path

import pytest

RELEASED = json.loads(Path(__file__).with_name("names.json").read_text())


@pytest.mark.parametrize("module", RELEASED)
def test_every_released_name_imports_by_its_path_and_takes_its_arguments_in_their_order(module):
    imported = importlib.import_module(module)
    for name, arguments in RELEASED[module].items():
        found = getattr(imported, name)
        if arguments:
            assert list(inspect.signature(found).parameters)[: len(arguments.split())] == arguments.split(), name
