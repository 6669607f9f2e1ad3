import functools

import pytest

from ablate.data import load_demo


@pytest.fixture(scope="session")
def demo():
    return functools.cache(lambda kind="label": load_demo(kind=kind, train_clips=40, held_out_clips=20))
