import importlib

import pytest

PACKAGES = ["", ".analysis", ".augment", ".data", ".models", ".tasks", ".tasks.heads", ".training"]


@pytest.mark.parametrize("name", PACKAGES)
def test_a_package_lists_and_gives_its_names_and_no_others(name):
    package = importlib.import_module(f"ablate{name}")
    assert set(package.__all__) <= set(dir(package))
    for each in dir(package):
        getattr(package, each)
    assert not hasattr(package, "nothing")
