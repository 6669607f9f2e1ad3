"""What is stored about a run and a study: plain data that survives a trip through JSON."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, NotRequired, TypedDict

FORMAT = 2
ANSWERS_FILE = "answers.json"  # with a probe's run: by condition, what the model said of each clip


# These two are dictionaries at run time, since programs read them from a store as such.
class PartRecord(TypedDict):
    """One augmentation of a run's arm."""

    group: str
    option: str
    config: dict[str, Any]
    fingerprint: str
    overrides: list[str]  # what to type for it


class About(TypedDict):
    """What a report needs to know of a run's setup."""

    corpus: str
    data: list[str]  # the corpus's summary, line by line
    synthetic: bool
    model: str
    metric: str | None  # the one that suits the task; None with a user's trainer
    directions: dict[str, bool]  # whether higher is better, where the user says so
    percent: bool  # whether scores are fractions, to be shown as percentages
    units: dict[str, str]  # by metric, for scores that are no percentages
    class_metric: str  # what the per-class scores are
    chance: dict[str, float]  # the best clean scores of a guess, on the run's held-out clips
    groups: dict[str, dict[str, int]]  # how many speakers or other groups, by condition and split; 0 if unknown
    group_word: str
    test_split: str  # its fingerprint; empty where there is none
    unread: list[str]  # the sections of the config that its trainer does not read
    warnings: list[str]
    doubts: dict[str, str]  # what could void any answer from this setup, by the kind of caution
    arm_doubts: dict[str, str]  # the same for this run's augmentations
    labelled: NotRequired[bool]  # False where a model is scored against its own answers
    site: NotRequired[dict[str, Any]]  # its `Profile`, where the setup has a site


@dataclass(frozen=True)
class RunRecord:
    """One arm with one seed, scored on one held-out set. It trains afresh, goes on from a parent, or only scores it."""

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
    name: str = ""  # in the UI
    fold: int | None = None  # the one that validates it; None for the corpus's own splits
    folds: int = 1
    parent: dict[str, Any] | None = None  # the waiting record of the run whose model it starts from
    trains: bool = True
    keeps_model: bool = False  # for later runs to start from
    stresses: list[PartRecord] | None = None  # in a probe: each changes the held-out clips, and names a condition
    folders: str = ""  # the digest of the folders that the user's command or arguments name
    about: About = field(default_factory=dict)  # type: ignore[assignment]
    recipe: dict[str, Any] = field(default_factory=dict)  # the config of its whole chain of transforms
    overrides: str | None = ""  # what to type for its setup; None if nothing that can be typed will do
    command: str = ""  # trains this arm; empty where no command can be told
    seconds: float = 0.0
    error: str = ""
    scores: dict[str, dict[str, float]] = field(default_factory=dict)  # condition, metric
    higher_is_better: dict[str, bool] = field(default_factory=dict)  # by metric, as far as the trainer tells
    curves: dict[str, list[float]] = field(default_factory=dict)  # a value per epoch, NaN where not measured
    per_class: dict[str, dict[str, float]] = field(default_factory=dict)  # condition, class
    changed: dict[str, float] = field(default_factory=dict)  # per transform: share of model inputs that it changed
    notes: list[str] = field(default_factory=list)
    run_id: str = ""  # set by the store
    experiment_id: str = ""  # set by the store

    def failed(self, error: str) -> "RunRecord":
        return replace(self, status="failed", error=error)

    def asked_as(self, job: "RunRecord") -> "RunRecord":
        """This result under the names, paths and overrides of a later job with the same key."""
        spelling = ("arm", "name", "parts", "config", "params", "about", "recipe", "overrides", "command")
        return replace(self, **{name: getattr(job, name) for name in spelling})


@dataclass(frozen=True)
class StudyRecord:
    """What was asked under a name, and how far the answer has got."""

    name: str
    plan: dict[str, Any]  # all that is needed to rebuild the report from the runs
    headline: dict[str, str] = field(default_factory=dict)  # the study's row in the list: data, recipe, gain
