"""A study's scores as a short answer for the terminal, a page, Markdown and CSV files."""

from ablate.report.output import Summary, write
from ablate.report.study import Study
from ablate.report.table import study_from_table

__all__ = ["Study", "Summary", "study_from_table", "write"]
