"""How arms are named: `baseline`, `noise`, `noise+specaug:mild`."""

from collections.abc import Iterable

BASELINE = "baseline"


def parts_of(arm: str) -> tuple[str, ...]:
    return () if arm == BASELINE else tuple(arm.split("+"))


def arm_of(parts: Iterable[str]) -> str:
    return "+".join(sorted(parts)) or BASELINE


def group_of(candidate: str) -> str:
    return candidate.partition(":")[0]
