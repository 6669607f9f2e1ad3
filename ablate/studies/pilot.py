"""`train.epochs=auto`: train an augmented run twice as long, and again, for as long as that pays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

WORTHWHILE = 0.1  # the share of the error that twice the epochs must remove
NEGLIGIBLE_ERROR = 0.005  # of a fraction: what is left is within the noise of one run
USUAL_PILOT_RUNS = 3
MOST_TIMES = 4  # the usual epochs
FEW_STEPS, MOST_TIMES_FOR_FEW_STEPS = 1000, 16  # little data needs more epochs, and they cost little


@dataclass(frozen=True)
class Pilot:
    """The epochs and the validation error of each run so far, and why there is no further one."""

    epochs: Sequence[int] = ()
    errors: Sequence[float] = ()
    chosen: int = 0
    stopped_by: Literal["", "budget", "limit", "failure"] = ""  # nothing, if longer training stopped paying

    def with_run(self, epochs: int, error: float, *, percent: bool, guessing: float) -> "Pilot":
        """`guessing` is the error of a constant answer. A model that is still that bad has not begun to learn."""
        least = max(WORTHWHILE * abs(self.errors[-1]), NEGLIGIBLE_ERROR * percent) if self.errors else 0
        pays = not self.errors or self.errors[-1] - error > least or error > (1 - WORTHWHILE) * guessing
        return Pilot((*self.epochs, epochs), (*self.errors, error), epochs if pays else self.chosen)

    @property
    def is_settled(self) -> bool:
        return bool(self.epochs) and self.chosen != self.epochs[-1]

    def may_double(self, steps_per_epoch: int) -> bool:
        has_few_steps = self.chosen * steps_per_epoch < FEW_STEPS
        return self.chosen < self.epochs[0] * (MOST_TIMES_FOR_FEW_STEPS if has_few_steps else MOST_TIMES)

    def in_words(self, *, percent: bool) -> str:
        errors = (f"{error:.1%}" if percent else f"{error:.3g}" for error in self.errors)
        tried = ", ".join(f"{error} after {epochs}" for epochs, error in zip(self.epochs, errors, strict=True))
        evidence = f" An augmented pilot's validation error was {tried}." if tried else ""
        return f"Every arm trained for {self.chosen} epochs.{evidence}"

    def caution(self) -> str:
        if not self.stopped_by:
            return ""
        still = "while more epochs still promised to help" if len(self.epochs) > 1 else "before a longer run was tried"
        cause, cure = {
            "budget": ("The budget cut training short", "raise the budget"),
            "limit": ("The pilot reached its limit", f"confirm with train.epochs={2 * self.chosen}"),
            "failure": ("A failed run ended the pilot", "set train.epochs yourself"),
        }[self.stopped_by]
        return f"{cause} at {self.chosen} epochs, {still}. Augmentation slows learning, so it may gain more: {cure}."
