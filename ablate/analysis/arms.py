"""How arms are named: `baseline`, `noise`, `noise+specaug:mild`."""

from collections.abc import Iterable

BASELINE = "baseline"
DEFAULT, RECIPE = "default", "recipe"  # a tune's other two finalists: the preset, and the search's pick


def parts_of(arm: str) -> tuple[str, ...]:
    """The candidates that an arm holds.

    Args:
        arm: An arm's name.

    Example:
        >>> from ablate.analysis import parts_of
        >>> parts_of("noise+speed"), parts_of("baseline")
        (('noise', 'speed'), ())
    """
    return () if arm == BASELINE else tuple(arm.split("+"))


def arm_of(parts: Iterable[str]) -> str:
    """The name of the arm that holds these candidates.

    Args:
        parts: The candidates' names, in any order.

    Example:
        >>> from ablate.analysis import arm_of
        >>> arm_of(["speed", "noise"]), arm_of([])
        ('noise+speed', 'baseline')
    """
    return "+".join(sorted(parts)) or BASELINE


def candidates_in(arms: Iterable[str]) -> list[str]:
    """The candidates that these arms hold, in the order in which they first appear."""
    return list(dict.fromkeys(part for arm in arms for part in parts_of(arm)))


def tidy(arm: str) -> str:
    """An arm's name as ablate spells it: its parts sorted, and no spaces around them, unless a plus joins nothing."""
    parts = [part.strip() for part in arm.split("+")]
    return arm_of(parts) if all(parts) else arm


def group_of(candidate: str) -> str:
    """The augmentation of which a candidate is one option. Candidates of one group are never stacked."""
    return candidate.partition(":")[0]
