"""What `ablate.study` and the other functions of the Python interface return."""

import html
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from ablate.errors import InputError
from ablate.experiment.caller import left_as_found
from ablate.profiles import Profile
from ablate.records import RunRecord
from ablate.report.output import Report

if TYPE_CHECKING:
    from ablate.augment import Compose


RECIPE_FILE, DEFAULT_FILE, SEARCHED_FILE = "recipe.yaml", "default.yaml", "searched.yaml"


def site_of(run: RunRecord) -> Profile | None:
    return Profile.from_stored(run.about["site"]) if "site" in run.about else None


def describe_failures(runs: Iterable[RunRecord]) -> str:
    by_error = defaultdict(list)
    for run in runs:
        by_error[run.error].append(f"{run.arm} seed {run.seed}")
    return "".join(f"Failed: {', '.join(names)}\n  {error}\n" for error, names in by_error.items())


@dataclass(frozen=True, eq=False, repr=False)
class StudyResult:
    """The answer of a probe, a tune, a study, a sweep or a single run, with its tables. A notebook shows its report.

    `runs`, `effects`, `interactions`, `confirmation` and `curves` are DataFrames, and `recipe` is a `Compose`. A table
    that does not apply is empty: a single run has no effects, and a sweep no confirmation.

    Args:
        name: the MLflow experiment, and the folder under `results/`.
        answer: the text that the terminal prints.
        reports: a report for each setup, under what tells it from the others. A study has one, under "".
        records: the stored record of every run, failed ones too.
        recipes: for each report, a run that was trained with each of its recipes, under the name of that file.
        files: the files that were written.
        score: of a single run, the deciding metric in the target condition.
        config_dir: the user's folder of config groups, which may hold the code of the recipe's transforms.
        site: with `site=`, its `low_hz`, `high_hz`, `snr_db` and `level_db`, and the same for `site.training`.

    Example:
        >>> import ablate
        >>> def fit(transforms, seed, splits, score):
        ...     return {"accuracy": (0.5 + 0.2 * len(transforms.waveform.transforms) + seed % 3 / 100, True)}
        >>> small = {"data.train_clips": 10, "data.held_out_clips": 10, "hydra.launcher.n_jobs": 1}
        >>> result = ablate.study("gain=mild", small, trainer=fit, conditions=None)
        demo...
        >>> result.effects[["arm", "verdict"]].values.tolist()
        [['gain', 'helps']]
        >>> [transform.name for transform in result.recipe.transforms]
        ['gain', 'logmel', 'standardize']
    """

    name: str
    answer: str
    reports: Mapping[str, Report] = field(default_factory=dict)
    records: tuple[RunRecord, ...] = ()
    recipes: Mapping[str, Mapping[str, RunRecord]] = field(default_factory=dict)
    files: tuple[Path, ...] = ()
    score: float | None = None
    config_dir: Path | None = None
    site: Profile | None = None

    @classmethod
    def of_run(cls, name: str, run: RunRecord, *, reused: bool, score: float) -> Self:
        lines = [f"{run.arm}, seed {run.seed}, on validation ({'reused' if reused else f'{run.seconds:.1f} s'}):"]
        for condition, scores in run.scores.items():
            lines.append(f"  {condition:14}" + "  ".join(f"{metric} {value:.4f}" for metric, value in scores.items()))
        lines += [*run.notes, "One run is noise: `ablate study` compares over seeds. `ablate ui` shows the runs."]
        return cls(
            name, "\n".join(lines), records=(run,), recipes={"": {RECIPE_FILE: run}}, score=score, site=site_of(run)
        )

    @cached_property
    def recipe(self) -> "Compose | None":
        """What the answer says to train with, from waveform to features. None if it advises nothing."""
        return self._compose(self.run_of(RECIPE_FILE))

    @cached_property
    def default(self) -> "Compose | None":
        """A tune's recipe that needs no search, as in `default.yaml`."""
        return self._compose(self.run_of(DEFAULT_FILE))

    @cached_property
    def searched(self) -> "Compose | None":
        """What the search picked, whether or not the answer advises it."""
        return self._compose(self.run_of(SEARCHED_FILE))

    @property
    def advised(self) -> "Compose | None":
        """The same as `recipe`."""
        return self.recipe

    def run_of(self, file: str) -> RunRecord | None:
        """A run that was trained with the recipe in this file. The search's pick has none where it is the advised."""
        if len(self.reports) > 1:
            raise InputError(f"{self.name} has a recipe for each of its setups: load one from its results folder")
        runs = next(iter(self.recipes.values()), {})
        return runs.get(file) or (runs.get(RECIPE_FILE) if file == SEARCHED_FILE else None)

    def _compose(self, run: RunRecord | None) -> "Compose | None":
        from ablate.config.transforms import build_transform  # late, as it brings in torch

        with left_as_found(self.config_dir):
            return build_transform(run.recipe) if run else None

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row for each run and condition, with every metric."""
        if self.reports:
            return self._table("runs")
        rows: list[dict[str, Any]] = [
            {
                "arm": run.arm,
                "seed": run.seed,
                "split": run.split,
                "condition": condition,
                "status": run.status,
                **scores,
            }
            for run in self.records
            for condition, scores in run.scores.items()
        ]
        return pd.DataFrame(rows)

    @cached_property
    def effects(self) -> pd.DataFrame:
        """Each candidate's gain in each condition, with its interval and its verdict."""
        return self._table("effects")

    @cached_property
    def interactions(self) -> pd.DataFrame:
        """For each pair, whether it stacks, overlaps or cancels."""
        return self._table("interactions")

    @cached_property
    def curves(self) -> pd.DataFrame:
        """A probe's score at each strength of each augmentation, with its interval and the score on clean clips."""
        return self._table("curves")

    @cached_property
    def confirmation(self) -> pd.DataFrame:
        """The gains over the baseline, on fresh seeds and the test split."""
        return self._table("confirmation")

    @property
    def failed(self) -> list[RunRecord]:
        """The runs that are left out of the answer. Each has its `error`."""
        return [run for run in self.records if run.status == "failed"]

    def to_latex(self) -> str:
        """The scores, the effects and the confirmation as booktabs tables."""
        tables = [report.to_latex() for report in self.reports.values()]
        return "\n".join(tables) or self.runs.to_latex(index=False, escape=True, float_format="%.4f")

    def _table(self, name: str) -> pd.DataFrame:
        tables = {setup: getattr(report, name) for setup, report in self.reports.items()}
        if len(tables) > 1:
            return pd.concat([table.assign(setup=setup) for setup, table in tables.items()], ignore_index=True)
        return next(iter(tables.values()), pd.DataFrame())

    def __repr__(self) -> str:
        return self.answer

    def _repr_html_(self) -> str:
        pages = [report.notebook_html() for report in self.reports.values()]
        return "\n".join(pages) or f"<pre>{html.escape(self.answer)}</pre>"
