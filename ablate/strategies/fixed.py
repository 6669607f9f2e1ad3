"""Runs that are all known beforehand: a single one, or a sweep."""

from collections.abc import Sequence

from ablate.experiment.jobs import Request
from ablate.experiment.loop import Experiment, Rounds


def fixed(requests: Sequence[Request], experiment: Experiment) -> Rounds:
    yield requests
