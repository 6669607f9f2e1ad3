"""Scores in; intervals, verdicts and one decision out."""

from typing import TYPE_CHECKING

from ablate.exports import lazy_exports

if TYPE_CHECKING:
    from ablate.analysis.arms import arm_of, parts_of
    from ablate.analysis.comparisons import Comparison
    from ablate.analysis.criteria import Criteria
    from ablate.analysis.table import analyse
else:
    __getattr__, __dir__ = lazy_exports(__name__)

__all__ = ["Comparison", "Criteria", "analyse", "arm_of", "parts_of"]
