"""Overrides as users type them, turned into overrides that Hydra reads the same way."""

import glob
import itertools
import math
import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os.path import expanduser

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString, RangeSweep
from hydra.errors import HydraException

from ablate.errors import InputError

MOST_RUNS = 100_000  # in one sweep
DEEPEST = 20  # brackets within brackets, which Hydra's parser takes ever longer over

# Paths and names: Hydra would trip over `=`, `~` or `é`, split at a comma, and read `2024` as a number.
TEXT_KEYS = re.compile(
    r"name|base|target|noises|rooms|site|task\.wake_word|data\.(train|valid|test|background)"
    r"|conditions\..*\.(noise|rir|recipe|site)"
    r"|(model|predictor)\.(name|revision)|trainer\.(command|inputs)|.*\.(path|source|audio_root|columns\..*)"
)
PATTERN_KEYS = (".speaker_pattern", ".label_pattern")  # their values are taken as typed


@dataclass(frozen=True)
class Override:
    """One KEY=VALUE override. More than one value makes alternatives; none, a bare `~key`."""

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
    """Text that Hydra and OmegaConf will take as it is."""
    return QuotedString(re.sub(r"(\\*)\$\{", r"\1\1\\${", text), Quote.single).with_quotes()


def parse(typed: str) -> Override:
    match = re.fullmatch(r"(\+{0,2}|~)([\w./@-]+)(?:=(.*))?", typed, re.DOTALL)
    if not match or (match[3] is None and match[1] != "~"):
        raise InputError(f"{typed!r} is not KEY=VALUE; quote a value that holds spaces, and put none around the =")
    prefix, key, value = match.groups()
    if value is None:
        return Override(prefix, key, (), typed)
    if key.endswith(PATTERN_KEYS) and value != "null":
        return Override(prefix, key, (quote(value),), typed)  # its brackets are no list, and its commas no alternatives
    for_hydra = value == "null" or (re.match(r"""['"]|\$\{|\[['"]""", value) and not _exists(value))
    as_text = TEXT_KEYS.fullmatch(key) and not for_hydra
    return Override(prefix, key, _text_values(value) if as_text else _values(key, value), typed)


def combinations(overrides: Sequence[Override]) -> list[list[Override]]:
    """Every way to pick one value for each override."""
    check_runs(math.prod(len(override.values) or 1 for override in overrides))
    return [list(picks) for picks in itertools.product(*map(_alternatives, overrides))]


def check_runs(count: float) -> None:
    if not count <= MOST_RUNS:
        raise InputError(f"this sweep has more than {MOST_RUNS:,} runs: split it")


def command_line(overrides: Iterable[str]) -> str:
    return " ".join(_for_shell(override) for override in overrides)


def _for_shell(override: str) -> str:
    key, equals, value = override.partition("=")
    return key + equals + shlex.quote(value) if value and not key.startswith("~") else shlex.quote(override)


def _alternatives(override: Override) -> list[Override]:
    if len(override.values) < 2:
        return [override]
    return [
        Override(override.prefix, override.key, (value,), f"{override.prefix}{override.key}={value}")
        for value in override.values
    ]


def _values(key: str, value: str) -> tuple[str, ...]:
    if max(itertools.accumulate((mark in "[{(") - (mark in "]})") for mark in value), default=0) > DEEPEST:
        raise InputError(f"{key} is nested more than {DEEPEST} levels deep")
    try:
        override = OverridesParser.create().parse_override(f"key={value}")
    except HydraException:
        return (quote(value),)
    if not override.is_discrete_sweep():
        return (value,)
    if isinstance(sweep := override.value(), RangeSweep):
        check_runs((sweep.stop - sweep.start) / sweep.step if sweep.step else math.inf)  # type: ignore[operator]
    try:
        values = tuple(override.sweep_string_iterator())
    except HydraException:  # glob(), which needs a config group
        values = ()
    if not values:
        raise InputError(f"{key}={value} gives no values: list them, with commas between")
    return values


def _text_values(value: str) -> tuple[str, ...]:
    def quoted(paths: Iterable[str]) -> tuple[str, ...]:
        return tuple(quote(expanduser(path)) for path in paths)  # noqa: PTH111

    if value.startswith("[") and value.endswith("]") and not _exists(value):
        return (f"[{','.join(quoted(path.strip() for path in value[1:-1].split(',')))}]",)
    pieces = value.split(",")
    return quoted(pieces if not _exists(value) and all(map(_exists, pieces)) else [value])


def _exists(path: str) -> bool:
    return bool(glob.glob(glob.escape(expanduser(path))) or glob.glob(expanduser(path)))  # noqa: PTH111, PTH207
