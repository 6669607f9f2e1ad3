"""The strengths at which a tune tries each candidate. A strength has one name everywhere: its level."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ablate.config.spec import PartSpec
from ablate.errors import InputError
from ablate.experiment.plan import Ladder, Plan
from ablate.experiment.setup import identify, scaled, transform_of
from ablate.records import PartRecord

FACTORS = (0.5, 1, 2)
GROWN_FACTOR = 4  # tried only where twice the usual strength wins
MOST_RUNGS = 8

Rungs = tuple[list[PartRecord], int, int]  # with how many the search starts, and the default's level


def with_ladders(plan: Plan, parts: Sequence[PartSpec], preset: Mapping[str, float]) -> Plan:
    """A group's one option is scaled. Its alternatives, if it has some, are the rungs, in the order given."""
    by_group = defaultdict(list)
    for part in parts:
        by_group[part.group].append(part)
    candidates, ladders = {}, {}
    for group, given in by_group.items():
        rungs, first, default = _by_hand(given, group in preset) if given[1:] else _scaled(given[0], preset.get(group))
        names = [f"{group}:level{level}" for level in range(1, len(rungs) + 1)]
        for level, (name, rung) in enumerate(zip(names, rungs, strict=True), 1):
            candidates[name] = PartRecord(**{**rung, "option": f"level {level}"})
        ladders[group] = Ladder(names, first, default)
    in_words = {name: transform_of(part).in_words() for name, part in candidates.items()}
    return replace(plan, candidates=candidates, in_words=in_words, ladders=ladders)


def _scaled(spec: PartSpec, default_factor: float | None) -> Rungs:
    rungs: dict[str, PartRecord] = {}  # by fingerprint: at p=1, a transform with only its p to scale gets no stronger
    level_of: dict[float | None, int] = {None: 0}
    for factor in (*FACTORS, GROWN_FACTOR):
        part = identify(spec if factor == 1 else replace(scaled(spec, factor), overrides=()))
        rungs.setdefault(part["fingerprint"], part)
        level_of[factor] = list(rungs).index(part["fingerprint"]) + 1
    return list(rungs.values()), max(level_of[factor] for factor in FACTORS), level_of[default_factor]


def _by_hand(specs: Sequence[PartSpec], in_preset: bool) -> Rungs:
    rungs = list({part["fingerprint"]: part for part in map(identify, specs)}.values())
    if len(rungs) > MOST_RUNGS:
        raise InputError(f"{specs[0].group} has {len(rungs)} alternatives, and a tune takes up to {MOST_RUNGS}")
    return rungs, len(rungs), (len(rungs) + 1) // 2 if in_preset else 0
