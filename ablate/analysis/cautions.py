"""What could void an answer, as data. The report has the words for each kind."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ablate.analysis.arms import BASELINE
from ablate.analysis.findings import Findings
from ablate.analysis.heldout import ENOUGH_GROUPS

SELDOM = 0.1  # as a share of the model's inputs


@dataclass(frozen=True)
class Caution:
    kind: str
    facts: Mapping[str, Any] = field(default_factory=dict)


def cautions_of(found: Findings, advised: str | None) -> Iterator[Caution]:
    evidence = found.evidence
    doubts = {**evidence.doubts, **evidence.doubts_by_arm.get(advised or "", {})}
    yield from (Caution(kind, {"detail": detail}) for kind, detail in doubts.items())
    yield from _of_runs(found)
    if not found.learnt:
        return
    yield from _of_scores(found)
    yield from _of_training_length(found)
    if inert := {name: share for name, share in evidence.changed.items() if share < SELDOM}:
        yield Caution("inert", {"shares": inert})
    if found.ranked and _is_few(evidence.groups.get("valid")) and found.cover in ("clips", "seeds"):
        yield Caution("few groups", {"split": "validation", "count": evidence.groups["valid"]})
    if advised and found.confirmation.has_scores:
        yield from _of_confirmation(found, advised)


def rests_on_few_groups(found: Findings) -> bool:
    """Whether the test split has few groups, and the confirmation's intervals cannot say what others would gain."""
    return _is_few(found.evidence.groups.get("test")) and found.confirmation.cover in ("clips", "seeds")


def _is_few(groups: int | None) -> bool:
    return 0 < (groups or 0) < ENOUGH_GROUPS


def _of_runs(found: Findings) -> Iterator[Caution]:
    if len(found.lost):
        counts = found.lost.drop_duplicates(["seed", "split", "fold", "phase", *_identity(found)])["status"]
        missing = int((counts == "missing").sum())
        arms = found.lost["arm"].unique().tolist()
        yield Caution("lost runs", {"failed": len(counts) - missing, "missing": missing, "arms": arms})
    finished = (found.measured.by_run["status"] == "finished").to_numpy()
    unscored = {name: int(np.isnan(found.measured.values(name)[finished]).sum()) for name in found.conditions}
    if any(unscored.values()):
        yield Caution("unscored", {"counts": {name: count for name, count in unscored.items() if count}})


def _identity(found: Findings) -> list[str]:
    """The columns that tell arms apart. Two finalists of a tune may be one arm, with the same runs."""
    return [f"level.{name}" for name in found.evidence.ladders] or ["arm"]


def _of_scores(found: Findings) -> Iterator[Caution]:
    """Signs that a user's trainer ignores its recipe or its seed, or scores in other units than were assumed."""
    scores = np.array([found.measured.values(name) for name in found.conditions])
    runs = found.measured.by_run.assign(scores=[str(row) for row in scores.T.tolist()])
    runs = runs[runs["status"] == "finished"].drop_duplicates(["seed", "held_out", *_identity(found)])
    if found.evidence.chance or not np.isfinite(scores).any():  # our own trainer does neither
        return
    if _never_differ(some for _, some in runs.groupby(["held_out", "seed"])["scores"]):
        yield Caution("same scores")
    baseline = runs[runs["arm"] == BASELINE].groupby("held_out")["scores"]
    if "no seed" not in found.evidence.doubts and _never_differ(some for _, some in baseline):
        yield Caution("same baseline")
    limits = {"margin": found.criteria.margin if found.criteria.scale == "points" else None}
    limits |= {f"guard.{name}": loss for name, loss in found.objective.guards.items()}
    largest = float(np.nanmax(np.abs(scores)))
    for key, limit in limits.items():
        if limit and limit >= largest:
            yield Caution("large limit", {"key": key, "limit": limit, "largest": largest})


def _never_differ(groups: Iterable[Any]) -> bool:
    repeated = [scores for scores in groups if len(scores) > 1]
    return bool(repeated) and all(scores.nunique() == 1 for scores in repeated)


def _of_training_length(found: Findings) -> Iterator[Caution]:
    if changed := [(usual, longer) for usual, longer in found.longer if usual.verdict != longer.verdict]:
        yield Caution("longer differs", {"effects": changed})
    untried = set(found.still_improving) - {usual.arm for usual, _ in found.longer}
    if early := [effect.arm for effect in found.ranked if effect.verdict == "hurts" and effect.arm in untried]:
        yield Caution("stopped early", {"arms": early})


def _of_confirmation(found: Findings, advised: str) -> Iterator[Caution]:
    confirmation = found.confirmation
    if rests_on_few_groups(found):
        yield Caution("few groups", {"split": "test", "count": found.evidence.groups["test"]})
    if found.evidence.test_uses > 1:
        yield Caution("test reused", {"uses": found.evidence.test_uses})
    if advised == BASELINE:
        return
    yield from (Caution("guard", {"guard": guard}) for guard in confirmation.guards(advised) if guard.exceeded)
    gains = confirmation.gains_by_set(advised, BASELINE)
    if (test := gains.pop("test", None)) is not None and gains:
        if test * (valid := float(np.mean(list(gains.values())))) < 0:
            yield Caution("splits disagree", {"valid": valid, "test": test})
    elif found.validated and test is not None:
        plain = replace(found.criteria, looks=1)
        before, after = (
            found.comparison.over_baseline(advised, found.measured.scores(), plain),
            confirmation.gain(advised),
        )
        if (after.low > before.high or after.high < before.low) and abs(after.gain - before.gain) > after.margin:
            # A factorial lists another figure for a lone candidate, and one thing is to have one figure.
            listed = (effect for effect in found.ranked if effect.arm == advised and found.comparison.fitted)
            yield Caution("splits disagree", {"valid": next(listed, before).gain, "test": after.gain})
