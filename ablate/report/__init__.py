"""One result in, words and pictures out: an answer for the terminal, a page, Markdown, LaTeX and CSV files."""

from ablate.report.output import build, write
from ablate.report.table import study_from_table

__all__ = ["build", "study_from_table", "write"]
