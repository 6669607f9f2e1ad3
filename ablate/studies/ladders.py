"""The strengths at which a tune tries each candidate."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ablate.config.spec import PartSpec
from ablate.config.transforms import config_of
from ablate.errors import InputError
from ablate.records import PartRecord
from ablate.studies.arms import Candidates
from ablate.studies.setup import identify, transform_of
from ablate.studies.tune_plan import Ladder, Rung

FACTORS = (0.5, 1, 2)
GROWN_FACTOR = 4  # tried only where twice the usual strength wins
MOST_RUNGS = 8


def build_ladders(parts: Sequence[PartSpec], preset: Mapping[str, float]) -> dict[str, Ladder]:
    """A group's one option is scaled. Its alternatives, if it has some, are the rungs, in the order given."""
    by_group = defaultdict(list)
    for part in parts:
        by_group[part.group].append(part)
    return {
        group: _by_hand(given, group in preset) if given[1:] else _scaled(given[0], preset.get(group))
        for group, given in by_group.items()
    }


def refreshed(ladder: Ladder) -> Ladder:
    """A stored ladder, with the fingerprints that its files and code have today."""

    def again(part: PartRecord) -> PartRecord:
        return identify(PartSpec(part["group"], part["option"], part["config"], tuple(part["words"])))

    return replace(ladder, rungs=tuple(replace(rung, part=again(rung.part)) for rung in ladder.rungs))


def _scaled(spec: PartSpec, default_factor: float | None) -> Ladder:
    usual = identify(spec)
    transform = transform_of(usual)
    rungs: dict[str, Rung] = {}  # by fingerprint: at p=1, a transform that only has its p to scale gets no stronger
    level_of: dict[float | None, int] = {None: 0}
    for factor in (*FACTORS, GROWN_FACTOR):
        scaled = transform.at_strength(factor)
        config = {key: value for key, value in config_of(scaled).items() if key != "name"}
        part = usual if factor == 1 else identify(replace(spec, config=config, words=()))
        rungs.setdefault(part["fingerprint"], Rung(f"{spec.group}:x{factor:g}", part, scaled.in_words()))
        level_of[factor] = list(rungs).index(part["fingerprint"]) + 1
    return Ladder(tuple(rungs.values()), max(level_of[factor] for factor in FACTORS), level_of[default_factor])


def _by_hand(specs: Sequence[PartSpec], in_preset: bool) -> Ladder:
    named = Candidates(map(identify, specs)).by_name
    if len(named) > MOST_RUNGS:
        raise InputError(f"{specs[0].group} has {len(named)} alternatives, and a tune takes up to {MOST_RUNGS}")
    rungs = tuple(Rung(name, part, transform_of(part).in_words()) for name, part in named.items())
    return Ladder(rungs, len(rungs), (len(rungs) + 1) // 2 if in_preset else 0)
