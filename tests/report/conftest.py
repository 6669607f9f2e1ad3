import pytest

from tests.simulated import simulate


@pytest.fixture(scope="session")
def study():
    return simulate()
