"""A study's scores as a short answer for the terminal, a page, Markdown, LaTeX and CSV files."""

from ablate.report.output import FILE_NAMES, Report, Summary, build, write
from ablate.report.study import Study
from ablate.report.table import study_from_table

__all__ = ["FILE_NAMES", "Report", "Study", "Summary", "build", "study_from_table", "write"]
