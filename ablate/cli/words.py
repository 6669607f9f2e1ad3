"""Overrides as users type them, turned into overrides that Hydra reads the same way."""

import glob
import itertools
import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os.path import expanduser

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException

# Paths and names: Hydra would trip over `=`, `~` or `é`, split at a comma, and read `2024` as a number.
TEXT_KEYS = re.compile(
    r"name|base|target|task\.wake_word|data\.(train|valid|test|background)|conditions\..*\.(noise|rir)"
    r"|.*\.(path|source|audio_root|columns\..*)"
)


@dataclass(frozen=True)
class Word:
    """One override. More than one value makes alternatives; none, a bare `~key`."""

    prefix: str
    key: str
    values: tuple[str, ...]  # in Hydra's grammar
    typed: str

    @property
    def root(self) -> str:
        return re.split("[./]", self.key)[0]

    @property
    def is_sweep(self) -> bool:
        """Alternatives, or a continuous range for a sweeper such as Optuna's."""
        return len(self.values) > 1 or any(re.match(r"(tag\(.*|int\()?interval\(", value) for value in self.values)

    def __str__(self) -> str:
        return self.prefix + self.key + (f"={','.join(self.values)}" if self.values else "")


def quote(text: str) -> str:
    return QuotedString(text.replace("${", r"\${"), Quote.single).with_quotes()


def read(typed: str) -> Word:
    match = re.fullmatch(r"(\+{0,2}|~)([\w./@-]+)(?:=(.*))?", typed, re.DOTALL)
    if not match or (match[3] is None and match[1] != "~"):
        raise ValueError(f"{typed!r} is not KEY=VALUE; quote a value that holds spaces, and put none around the =")
    prefix, key, value = match.groups()
    if value is None:
        return Word(prefix, key, (), typed)
    if key.endswith(".speaker_pattern") and value != "null":
        return Word(prefix, key, (quote(value),), typed)  # its brackets are no list, and its commas no alternatives
    as_text = TEXT_KEYS.fullmatch(key) and value != "null" and not re.match(r"""['"]|\$\{|\[['"]""", value)
    return Word(prefix, key, _text_values(value) if as_text else _values(value), typed)


def combinations(words: Sequence[Word]) -> list[list[Word]]:
    """Every way to pick one value for each word."""
    return [list(picks) for picks in itertools.product(*map(_alternatives, words))]


def command_line(words: Iterable[str]) -> str:
    return " ".join(_for_shell(word) for word in words)


def _for_shell(word: str) -> str:
    key, equals, value = word.partition("=")
    return key + equals + shlex.quote(value) if value and not key.startswith("~") else shlex.quote(word)


def _alternatives(word: Word) -> list[Word]:
    if len(word.values) < 2:
        return [word]
    return [Word(word.prefix, word.key, (value,), f"{word.prefix}{word.key}={value}") for value in word.values]


def _values(value: str) -> tuple[str, ...]:
    try:
        override = OverridesParser.create().parse_override(f"key={value}")
    except HydraException:
        return (quote(value),)
    if override.is_discrete_sweep():
        return tuple(override.sweep_string_iterator())
    return (value,)


def _text_values(value: str) -> tuple[str, ...]:
    def exists(path: str) -> bool:
        return bool(glob.glob(glob.escape(expanduser(path))) or glob.glob(expanduser(path)))  # noqa: PTH111, PTH207

    def quoted(paths: Iterable[str]) -> tuple[str, ...]:
        return tuple(quote(expanduser(path)) for path in paths)  # noqa: PTH111

    if value.startswith("[") and value.endswith("]") and not exists(value):
        return (f"[{','.join(quoted(path.strip() for path in value[1:-1].split(',')))}]",)
    pieces = value.split(",")
    return quoted(pieces if not exists(value) and all(map(exists, pieces)) else [value])
