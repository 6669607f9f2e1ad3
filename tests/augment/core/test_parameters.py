import numpy as np
import pytest

from ablate.augment import Choice, parameter


@pytest.mark.parametrize(
    ("given", "parsed"),
    [
        (3, 3),
        ("1e-3", 0.001),  # YAML reads this as text
        ([1, 2], (1, 2)),
        (np.array([1.5, 1.5]), (1.5, 1.5)),
        ("0.9|1.0| 1.1", Choice(0.9, 1.0, 1.1)),
    ],
)
def test_a_parameter_is_a_number_a_range_or_a_choice(given, parsed):
    assert parameter("x", given) == parsed


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([5, 2], r"reversed: write \[2, 5\]"),
        ([1, 11], "between 0 and 10"),
        ("1|11", "between 0 and 10"),
        *[(wrong, "a number, a range") for wrong in ([1, 2, 3], "0,9", "loud", True, None, float("nan"), {1: 2, 3: 4})],
    ],
)
def test_anything_else_is_an_error_that_names_it(given, message):
    with pytest.raises(ValueError, match=f"^snr_db .*{message}"):
        parameter("snr_db", given, 0, 10)
