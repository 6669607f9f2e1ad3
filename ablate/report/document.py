"""The blocks that a report is made of, and their rendering. They hold plain text, which each format escapes."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import jinja2

MARKS = {"helps": "▲", "synergy": "▲", "stacks": "△", "hurts": "▼", "cancels": "▼", "overlaps": "▽", "no effect": "="}
TERMINAL_WIDTH = 100


@dataclass(frozen=True)
class Note:
    """A paragraph, perhaps with a bold `lead` and a `command` to copy."""

    text: str
    lead: str = ""
    command: str = ""
    verdict: str = ""


@dataclass(frozen=True)
class Code:
    text: str
    language: str = "sh"


@dataclass(frozen=True)
class Cell:
    text: str = ""
    detail: str = ""
    verdict: str = ""  # gives a colour and a mark
    links: Sequence[tuple[str, str]] = ()  # text and address

    @property
    def marked(self) -> str:
        return f"{MARKS.get(self.verdict, '')} {self.text}".strip()


@dataclass(frozen=True)
class Table:
    """With a title in `folded`, the table is closed until the reader opens it."""

    header: Sequence[str]
    rows: Sequence[Sequence[Cell | str]]
    folded: str = ""

    @property
    def cells(self) -> list[list[Cell]]:
        return [[cell if isinstance(cell, Cell) else Cell(cell) for cell in row] for row in self.rows]


@dataclass(frozen=True)
class Figure:
    """Panels of one size. They flow with the page's width; Markdown gets them as one file, `<name>.svg`."""

    name: str
    description: str
    panels: Sequence[Any]
    columns: int = 3


Block = Note | Code | Table | Figure


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


def render(template: str, **values: Any) -> str:
    return _printable(_TEMPLATES.get_template(template).render(**values))


def as_terminal_text(notes: Iterable[Note]) -> str:
    lines = []
    for note in notes:
        text = f"{note.lead} {note.text}".strip()
        lines += textwrap.wrap(text, TERMINAL_WIDTH, subsequent_indent="  ", break_on_hyphens=False)
        lines += [f"    {note.command}"] if note.command else []
    return _printable("\n".join(lines))


def _printable(text: str) -> str:
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\N{REPLACEMENT CHARACTER}", text)


def _markdown(text: str) -> str:
    markup = r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])|^[-+](?= |-|$)|(?<=\w):(?=//)|(?<=www)\."
    return re.sub(r"^(\d+)([.)] )", r"\1\\\2", re.sub(markup, r"\\\g<0>", " ".join(text.split())))


def _fenced(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("ablate.report"),
    autoescape=jinja2.select_autoescape(["html", "svg"]),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters.update(md=_markdown, fenced=_fenced, kind=lambda block: type(block).__name__)
