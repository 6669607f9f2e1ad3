"""The scores of a study or a tune as a short answer for the terminal, a page, Markdown, LaTeX and CSV files."""

from ablate.report.output import FILE_NAMES, Report, Summary, build, write
from ablate.report.study import Study
from ablate.report.table import study_from_table
from ablate.report.tune.output import TUNE_FILE_NAMES, build_tune
from ablate.report.tune.tuning import Tuning

__all__ = [
    "FILE_NAMES",
    "TUNE_FILE_NAMES",
    "Report",
    "Study",
    "Summary",
    "Tuning",
    "build",
    "build_tune",
    "study_from_table",
    "write",
]
