"""A table of scores in; effects, interactions and verdicts out."""

from ablate.analysis.arms import BASELINE, arm_of, candidates_in, group_of, parts_of, tidy
from ablate.analysis.comparisons import Comparison, compare
from ablate.analysis.conclusion import Conclusion, Step, best_path, conclude
from ablate.analysis.criteria import Criteria, Scores, ScoresByArm
from ablate.analysis.sampling import Counts, Sampling, bootstrap
from ablate.analysis.table import analyse, scores_of
from ablate.analysis.verdicts import Analysis, Effect, Pair, gains_between

__all__ = [
    "BASELINE",
    "Analysis",
    "Comparison",
    "Conclusion",
    "Counts",
    "Criteria",
    "Effect",
    "Pair",
    "Sampling",
    "Scores",
    "ScoresByArm",
    "Step",
    "analyse",
    "arm_of",
    "best_path",
    "bootstrap",
    "candidates_in",
    "compare",
    "conclude",
    "gains_between",
    "group_of",
    "parts_of",
    "scores_of",
    "tidy",
]
