"""Scores in; intervals, verdicts and one decision out."""

from ablate.analysis.arms import arm_of, parts_of
from ablate.analysis.comparisons import Comparison
from ablate.analysis.criteria import Criteria
from ablate.analysis.table import analyse

__all__ = ["Comparison", "Criteria", "analyse", "arm_of", "parts_of"]
