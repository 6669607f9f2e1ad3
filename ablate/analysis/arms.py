"""How arms are named: `baseline`, `noise`, `noise+specaug:mild`."""

from collections.abc import Iterable

BASELINE = "baseline"


def parts_of(arm: str) -> tuple[str, ...]:
    return () if arm == BASELINE else tuple(arm.split("+"))


def arm_of(parts: Iterable[str]) -> str:
    return "+".join(sorted(parts)) or BASELINE


def tidy(arm: str) -> str:
    """`speed + noise` is `noise+speed`. In a name such as `specaug++` the plus joins nothing, so it stays as it is."""
    parts = [part.strip() for part in arm.split("+")]
    return arm_of(parts) if all(parts) else arm


def group_of(candidate: str) -> str:
    return candidate.partition(":")[0]
