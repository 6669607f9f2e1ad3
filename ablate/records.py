"""What is stored about a run and a study: plain data that survives a trip through JSON."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

FORMAT = 1


@dataclass(frozen=True)
class RunRecord:
    """One arm trained with one seed and scored on one split."""

    key: str  # the run's identity: equal keys give equal results
    setup: str  # the identity of all but augmentation, seed and split: only runs that share it are comparable
    data: str  # fingerprint of the corpus
    arm: str
    seed: int
    split: str
    status: Literal["finished", "failed"]
    parts: list[dict[str, Any]]  # the arm's augmentations: group, option, config, fingerprint and words of each
    config: dict[str, Any]  # the resolved config
    params: dict[str, Any]  # flat, for the UI: "noise.snr_db"
    environment: dict[str, str]  # versions, commit, device
    about: dict[str, Any] = field(default_factory=dict)  # what a report says of the setup: data, model, trivial scores
    recipe: dict[str, Any] = field(default_factory=dict)  # the config of its whole chain of transforms
    words: str = ""  # what to type for its setup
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
