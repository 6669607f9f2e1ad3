"""The blocks that a report is made of, and their rendering. They hold plain text, which each format escapes."""

import base64
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import jinja2

MARKS = {
    "helps": "▲",
    "synergy": "▲",
    "stacks": "△",
    "hurts": "▼",
    "cancels": "▼",
    "overlaps": "▽",
    "offsets": "◇",
    "no effect": "=",
}
TERMINAL_WIDTH = 100
PHONE_WIDTH = 54  # letters of a table
COLOURS = {  # in a light theme and in a dark one
    "paper": ("#ffffff", "#14181d"),
    "wash": ("#f3f5f8", "#1f252d"),
    "line": ("#dde2e8", "#39424d"),
    "faint": ("#8a94a0", "#77828f"),
    "soft": ("#59636e", "#a5b0bc"),
    "ink": ("#1f2328", "#e6edf3"),
    "good": ("#0065a3", "#6cbcf0"),
    "bad": ("#ad4500", "#ffa066"),
}


@dataclass(frozen=True)
class Note:
    """A paragraph, perhaps with a bold `lead` and a `command` to copy."""

    text: str
    lead: str = ""
    command: str = ""
    verdict: str = ""


@dataclass(frozen=True)
class Bullets:
    heading: str
    notes: Sequence[Note]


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
class Grid:
    """The first cell names its row. With a title in `folded`, the table is closed until the reader opens it."""

    header: Sequence[str]
    rows: Sequence[Sequence[Cell | str]]
    folded: str = ""
    caption: str = ""
    footnote: str = ""
    is_matrix: bool = False  # it scrolls in a narrow window, as its cells mean little apart

    @property
    def cells(self) -> list[list[Cell]]:
        return [[cell if isinstance(cell, Cell) else Cell(cell) for cell in row] for row in self.rows]

    @property
    def fits_a_phone(self) -> bool:
        """If not, a narrow window shows each row as a card."""

        def width(title: str, *cells: Cell) -> float:
            texts = [max(len(cell.marked), 0.8 * len(cell.detail)) for cell in cells]
            return max([0, *map(len, title.split()), *texts]) + 2

        return self.is_matrix or sum(map(width, self.header, *self.cells)) <= PHONE_WIDTH


@dataclass(frozen=True)
class Figure:
    """Panels of one size. They flow with the page's width; Markdown gets them as one file, `<name>.svg`."""

    name: str
    description: str
    panels: Sequence[Any]
    columns: int = 3


@dataclass(frozen=True)
class Sample:
    """A training clip as WAV files, before and after a recipe, and what was done to it."""

    name: str
    changes: str
    before: bytes
    after: bytes


Block = Note | Bullets | Code | Grid | Figure | Sample


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


def sections_of(blocks: Mapping[str, Iterable[Block]]) -> list[Section]:
    """A section with nothing to show is left out."""
    return [section for title, some in blocks.items() if (section := Section(title, list(some))).blocks]


@dataclass(frozen=True)
class Page:
    """Every format shows all but the `sections`, which the terminal leaves out."""

    name: str
    facts: Sequence[str]
    advice: Note
    brief: Sequence[Note]  # what to avoid, and what a search added
    cautions: Sequence[Note]  # what could void the advice
    usage: Sequence[Block]
    outcome: Sequence[Block]
    sections: Sequence[Section]

    def files(self) -> dict[str, str]:
        """Markdown's plots are light in any theme, since a file cannot see the page that shows it."""
        figures = [block for section in self.sections for block in section.blocks if isinstance(block, Figure)]
        light = {name: pair[0] for name, pair in COLOURS.items()}
        return {
            "report.html": _render("report.html", page=self, colours={name: f"var(--{name})" for name in COLOURS}),
            "report.md": _render("report.md", page=self),
            **{f"{figure.name}.svg": _render("figure.svg", figure=figure, colours=light) for figure in figures},
        }

    def as_terminal_text(self) -> str:
        """The answer comes last, since the end is what stays on the screen."""
        blocks = [*self.outcome, self.advice, *self.brief, *self.cautions, *self.usage]
        return terminal_text(blocks)


def terminal_text(blocks: Iterable[Block]) -> str:
    return _printable("\n\n".join("\n".join(_lines(block)) for block in blocks))


def _lines(block: Block) -> Iterator[str]:
    def wrapped(text: str) -> list[str]:
        return textwrap.wrap(text.strip(), TERMINAL_WIDTH, subsequent_indent="  ", break_on_hyphens=False)

    match block:
        case Note():
            yield from wrapped(f"{block.lead} {block.text}")
            yield from [f"    {block.command}"] if block.command else []
        case Bullets():
            yield from wrapped(block.heading)
            for note in block.notes:
                yield from wrapped(" ".join(filter(None, ["-", note.lead, note.text])))
        case Code():
            yield textwrap.indent(block.text, "    ")
        case Grid():
            yield from wrapped(block.caption)
            columns = map(_aligned, block.header, zip(*block.cells, strict=True))
            yield from (f"    {'  '.join(line)}".rstrip() for line in zip(*columns, strict=True))
            yield from wrapped(block.footnote)


def _aligned(title: str, cells: Sequence[Cell]) -> list[str]:
    """Gains line up on the right, all else on the left."""
    texts = [" ".join(cell.text.split()) for cell in cells]
    if any(cell.detail for cell in cells):
        widest = max(map(len, texts))
        marks = [MARKS.get(cell.verdict, "") for cell in cells]
        texts = [f"{t:>{widest}} ({c.detail}) {m}".rstrip() for t, c, m in zip(texts, cells, marks, strict=True)]
    return [text.ljust(max(map(len, [title, *texts]))) for text in [title, *texts]]


def _render(template: str, **values: Any) -> str:
    return _printable(_TEMPLATES.get_template(template).render(**values, themes=COLOURS))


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
_TEMPLATES.filters.update(
    md=_markdown,
    fenced=_fenced,
    kind=lambda block: type(block).__name__,
    base64=lambda content: base64.b64encode(content).decode(),
    anchor=lambda title: re.sub(r"\W+", "-", title.lower()),
)
