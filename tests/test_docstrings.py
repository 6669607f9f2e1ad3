"""Every public class and function says what its arguments are, and shows an example that runs."""

import doctest
import importlib
import inspect
import re

import pytest

PACKAGES = ["", ".analysis", ".augment", ".data", ".designs", ".models", ".report", ".tasks"]
PACKAGES += [".search", ".tracking", ".training"]


def public():
    found = {}
    for package in (importlib.import_module(f"ablate{name}") for name in PACKAGES):
        for name in package.__all__:
            each = getattr(package, name)
            if (inspect.isclass(each) or inspect.isroutine(each)) and each.__module__.startswith("ablate"):
                found.setdefault(each, f"{package.__name__}.{name}")
    return [pytest.param(each, id=name) for each, name in found.items()]


def arguments_of(each):
    if inspect.isclass(each) and issubclass(each, BaseException | int):  # an error, or an enumeration
        return []
    return [name for name in inspect.signature(each).parameters if name not in ("args", "kwargs")]


@pytest.mark.parametrize("each", public())
def test_a_docstring_gives_the_arguments_and_an_example_that_runs(each, tmp_path, monkeypatch, new_database):
    text = inspect.cleandoc(each.__doc__ or "")
    described = re.findall(r"^    \**(\w+(?:, \w+)*): \S", text.partition("Args:\n")[2], re.MULTILINE)
    assert set(arguments_of(each)) <= set(", ".join(described).split(", "))

    monkeypatch.chdir(tmp_path)
    (tmp_path / "mlflow.db").write_bytes(new_database.read_bytes())
    example = doctest.DocTestParser().get_doctest(text, {"__name__": "example"}, each.__name__, None, 0)
    failures = []
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    outcome = runner.run(example, out=failures.append)
    assert not outcome.failed, "".join(failures)
    assert any(line.want for line in example.examples), "the example shows no result"
