"""What is stored about a run and a study: plain data that survives a trip through JSON."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, NotRequired, TypedDict

FORMAT = 1


# These two are dictionaries at run time, since programs read them from a store as such.
class PartRecord(TypedDict):
    """One augmentation of a run's arm."""

    group: str
    option: str
    config: dict[str, Any]
    fingerprint: str
    words: list[str]  # what to type for it


class About(TypedDict):
    """What a report says of a run's setup."""

    corpus: str
    data: list[str]  # the corpus's summary, line by line
    warnings: list[str]
    synthetic: bool
    model: str
    metric: str | None  # the one that suits the task; None with a user's trainer
    trivial: dict[str, float]  # the scores of a constant guess
    percent: bool  # whether scores are fractions, to be shown as percentages
    units: NotRequired[dict[str, str]]  # by metric, for scores that are no percentages
    class_metric: NotRequired[str]  # what the per-class scores are
    groups: NotRequired[dict[str, dict[str, int]]]  # how many speakers or other groups, by condition and split
    group_word: NotRequired[str]
    test_split: NotRequired[str]  # its fingerprint
    longer: NotRequired[int]  # the epochs of a run that was trained for longer than its study's others
    placeholders: NotRequired[list[str]]  # those in the command of a user's script
    directions: NotRequired[dict[str, bool]]  # whether higher is better, where the user says so for a script's metric
    variant: NotRequired[str]  # what tells its setup from the others of a sweep


@dataclass(frozen=True)
class RunRecord:
    """One arm trained with one seed and scored on one split."""

    key: str  # the run's identity: equal keys give equal results
    setup: str  # the identity of all but augmentation, seed and split: only runs that share it are comparable
    data: str  # fingerprint of the corpus
    arm: str
    seed: int
    split: str
    status: Literal["waiting", "finished", "failed"]  # one that waits is never stored
    parts: list[PartRecord]
    config: dict[str, Any]  # the resolved config
    params: dict[str, Any]  # flat, for the UI: "noise.snr_db"
    environment: dict[str, str]  # versions, commit, device
    about: About = field(default_factory=dict)  # type: ignore[assignment]
    recipe: dict[str, Any] = field(default_factory=dict)  # the config of its whole chain of transforms
    words: str | None = ""  # what to type for its setup; None if no words will do
    command: str = ""  # trains this arm; empty where no command can be told
    seconds: float = 0.0
    error: str = ""
    scores: dict[str, dict[str, float]] = field(default_factory=dict)  # condition, metric
    higher_is_better: dict[str, bool] = field(default_factory=dict)  # metric
    curves: dict[str, list[float]] = field(default_factory=dict)  # a value per epoch, NaN where not measured
    per_class: dict[str, dict[str, float]] = field(default_factory=dict)  # condition, class
    changed: dict[str, float] = field(default_factory=dict)  # per transform: share of model inputs that it changed
    notes: list[str] = field(default_factory=list)
    run_id: str = ""  # set by the store
    experiment_id: str = ""  # set by the store

    def failed(self, error: str) -> "RunRecord":
        return replace(self, status="failed", error=error)

    def asked_as(self, job: "RunRecord") -> "RunRecord":
        """This result under the names, paths and words of a later job with the same key."""
        spelling = ("arm", "parts", "config", "params", "about", "recipe", "words", "command")
        return replace(self, **{name: getattr(job, name) for name in spelling})


@dataclass(frozen=True)
class StudyRecord:
    """What was asked under a name, and how far the answer has got."""

    name: str
    plan: dict[str, Any]  # all that is needed to rebuild the report from the runs
    headline: dict[str, str] = field(default_factory=dict)  # the study's row in the list: data, recipe, gain
