"""The one decision: which arm to train with, why, and what could void that."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from ablate.analysis.arms import BASELINE
from ablate.analysis.cautions import Caution, cautions_of, rests_on_few_groups
from ablate.analysis.confirmation import Confirmation
from ablate.analysis.findings import Findings
from ablate.analysis.heldout import ENOUGH_GROUPS
from ablate.analysis.verdicts import Effect

Reason = Literal[
    "unfinished",  # runs are still to come
    "failed",  # too many runs failed to compare anything
    "chance",  # the model learned nothing
    "no gain",  # nothing beat the baseline
    "unconfirmed",  # the best arm of runs that had no confirmation
    "best guess",  # it gained in the confirmation, but luck or the choice of test data could explain that
    "confirmed",
]
Rejection = Literal["failed", "guard", "hurts", "no gain", "trails"]


@dataclass(frozen=True)
class Decision:
    reason: Reason
    advised: str | None = None  # the name of a finalist
    gain: Effect | None = None  # of the advised arm over the baseline
    rejected: Mapping[str, Rejection] = field(default_factory=dict)  # why each other finalist is not advised
    cautions: tuple[Caution, ...] = ()


def decide(found: Findings) -> Decision:
    decision = _choose(found)
    return replace(decision, cautions=tuple(cautions_of(found, decision.advised)))


def _choose(found: Findings) -> Decision:
    confirmation, pick = found.confirmation, found.pick
    if not found.evidence.finished:
        return Decision("unfinished")
    if not found.learnt:
        return Decision("chance")
    if pick is None:
        return Decision("failed")
    if confirmation.runs.empty and pick != BASELINE:
        return Decision("unconfirmed", pick, found.validated.get(found.target))
    if confirmation.arms == [BASELINE]:
        return Decision("no gain", BASELINE)
    if BASELINE not in confirmation.usable or confirmation.usable == [BASELINE]:
        return Decision("failed")

    rejected = {arm: why for arm in confirmation.arms[1:] if (why := _rejection(confirmation, arm))}
    left = [arm for arm in confirmation.arms[1:] if arm not in rejected]
    if not left:
        return Decision("no gain", BASELINE, rejected=rejected)
    advised = left[0] if len(left) == 1 or _prefers(confirmation, *left) else left[1]
    gain = confirmation.gain(advised)
    test_agrees = confirmation.gains_by_set(advised, BASELINE).get("test", 0) > 0 or _outnumbers_test(confirmation)
    is_sure = gain.verdict == "helps" and test_agrees and not rests_on_few_groups(found)
    trailing: dict[str, Rejection] = {arm: "trails" for arm in left if arm != advised}
    return Decision("confirmed" if is_sure else "best guess", advised, gain, rejected | trailing)


def _rejection(confirmation: Confirmation, arm: str) -> Rejection | None:
    gain = confirmation.gain(arm)
    if arm not in confirmation.usable or math.isnan(gain.gain):
        return "failed"
    if any(guard.broken for guard in confirmation.guards(arm)):
        return "guard"
    if gain.verdict == "helps" or _wins_on_validation(confirmation, arm, BASELINE):
        return None
    return "hurts" if gain.verdict == "hurts" else "no gain" if gain.gain <= gain.margin else None


def _prefers(confirmation: Confirmation, default: str, pick: str) -> bool:
    """Whether the default is to be advised, where both it and the search's pick beat the baseline."""
    risky = {arm: any(guard.exceeded for guard in confirmation.guards(arm)) for arm in (default, pick)}
    if risky[default] != risky[pick]:  # a search gives up some of the objective to keep a guard
        return risky[pick]
    for arm, other in ((default, pick), (pick, default)):
        if _wins_on_validation(confirmation, arm, other):
            return arm == default
    lead = confirmation.gain(default, pick)
    only_default_helps = confirmation.gain(pick).verdict != "helps" == confirmation.gain(default).verdict
    return lead.gain > lead.margin or lead.verdict == "helps" or (only_default_helps and lead.gain > 0)


def _wins_on_validation(confirmation: Confirmation, arm: str, other: str) -> bool:
    """Whether it leads in every validation set that joined the test split. Fewer test groups do not overrule those."""
    gains = confirmation.gains_by_set(arm, other)
    leads = [gain for name, gain in gains.items() if name != "test"]
    if not ("test" in gains and _outnumbers_test(confirmation)):
        return False
    return min(leads) > 0 and sum(leads) / len(leads) > confirmation.gain(arm, other).margin


def _outnumbers_test(confirmation: Confirmation) -> bool:
    """Whether the test split has few groups, and the validation sets that joined it have more."""
    groups = confirmation.evidence.groups
    return 0 < groups.get("test", 0) < min(ENOUGH_GROUPS, groups.get("valid", 0) * (len(confirmation.sets) - 1))
