"""Designs: pure functions from the scores so far to the next runs."""

from ablate.designs.base import Design, SearchState, Sweep
from ablate.designs.factorial import Factorial
from ablate.designs.fixed import LeaveOneOut, Pairs, Singles, Strength
from ablate.designs.forward import Forward
from ablate.designs.question import PlannedRun, Question, Run

__all__ = [
    "Design",
    "Factorial",
    "Forward",
    "LeaveOneOut",
    "Pairs",
    "PlannedRun",
    "Question",
    "Run",
    "SearchState",
    "Singles",
    "Strength",
    "Sweep",
]
