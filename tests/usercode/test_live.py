"""A class from a notebook cell is the same as long as all that it would do is the same."""

import pytest

from ablate.usercode.live import digest_of

CELL = """
import dataclasses, functools, threading
import numpy as np, torch

@dataclasses.dataclass
class Options:
    rate: float = 0.1

SETTINGS, WEIGHTS, TABLE, OPTIONS = {"width": 8, "tags": {"a", "b"}}, torch.ones(3), np.zeros(2), Options()
LOCK, result = threading.Lock(), 1

@functools.cache
def scale():
    return 2

def enclosing(factor):
    return lambda x: x * factor

triple = enclosing(3)

class Encoder(torch.nn.Module):
    depth = 4

    def __init__(self, bins, kernel=5, *, bias=True):
        super().__init__()
        self.result = [SETTINGS["width"] for _ in TABLE], WEIGHTS, OPTIONS, LOCK

    @property
    def stride(self):
        return 6

    @torch.no_grad()
    def forward(self, x):
        return torch.round(triple(x) + scale(), decimals=7)
"""


def digest(cell):
    namespace = {"__name__": "__main__"}
    exec(cell, namespace)
    return digest_of(namespace["Encoder"])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("class Encoder(torch.nn.Module):", '\n# Mine.\nclass Encoder(torch.nn.Module):\n    """Doc."""'),
        ("def forward(self, x):", 'def forward(self, x):\n        """Doc."""'),
        ("Lock(), 1", "Lock(), 2"),  # a global that only shares its name with an attribute
    ],
)
def test_what_changes_no_result_changes_no_digest(old, new):
    assert old in CELL
    assert digest(CELL.replace(old, new)) == digest(CELL)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        *((f"{before}{number}", f"{before}9") for before, number in [('"width": ', 8), ("ones(", 3), ("zeros(", 2)]),
        *((f"{before}{number}", f"{before}9") for before, number in [("return ", 2), ("return ", 6), ("depth = ", 4)]),
        *((f"{before}{number}", f"{before}9") for before, number in [("enclosing(", 3), ("kernel=", 5), ("als=", 7)]),
        ("Options()", "Options(0.2)"),
        ("bias=True", "bias=False"),
        ('"b"', '"c"'),
        (") + scale", ") - scale"),
        ("decimals=", "out="),
        ("torch.round", "torch.floor"),
        ("nn.Module", "nn.Sequential"),
    ],
)
def test_all_that_the_class_reaches_counts(old, new):
    assert digest(CELL.replace(old, new)) != digest(CELL)
