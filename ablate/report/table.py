"""A study from anybody's table of runs."""

import json
import math
import re
import unicodedata
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from ablate.analysis import BASELINE, Comparison, Conclusion, Criteria, best_path, conclude, scores_of, tidy
from ablate.analysis.comparisons import BY_DESIGN_NAME, comparison_of
from ablate.analysis.criteria import ScoresByArm
from ablate.errors import InputError, InputTypeError
from ablate.report.study import Study
from ablate.tables import Table, column_name, read_table

UNPLANNED = "sweep"
DEFAULTS = {
    "phase": "search",
    "split": "",
    "condition": "clean",
    "status": "finished",
    "design": UNPLANNED,
    "looks": "1",
}
PHASES = ("search", "confirm", "budget")
CRITERIA = ("margin", "level", "scale", "folds", "paired")
UNSAID = {"folds": 1, "paired": True}  # left out of a question that has these values
FOR_ANY_METRIC = ("target", "level", "comparison", "folds", "paired", "groups", "group_word")
ERROR_NAMES = {
    *("wer", "cer", "eer", "der", "ter", "er", "err", "error", "errors", "loss", "miss", "misses", "frr", "far"),
    *("mae", "mse", "rmse", "nll", "perplexity", "ppl", "dcf", "mindcf"),
}
FRACTION_NAMES = {"accuracy", "acc", "f1", "map", "auc", "precision", "recall"}
OWN_FRACTIONS = {"wer", "cer", "eer"}  # in another's table, 0.8 may well mean 0.8%
NO_EXAMPLES = (
    "This may look surer than the study's own report. A table holds no per-example scores, so its intervals on the "
    "test split leave out the choice of test examples."
)
MOST_ARMS = 2000
_SUMMARY = re.compile(r"(grand |sub)?totals?|sum|mean|average|avg|median|overall|std|stdev|sd", re.IGNORECASE)


def question_of(study: Study) -> str:
    """What a study asked, for a column of its runs.csv: without it, the same scores could give another answer."""
    criteria = {key: getattr(study.conclusion.analysis.criteria, key) for key in ("higher_is_better", *CRITERIA)}
    asked = {"metric": study.metric, "target": study.target, "constant": study.trivial_score, **criteria}
    asked = {key: value for key, value in asked.items() if (key, value) not in UNSAID.items()}
    if study.groups:
        asked |= {"groups": dict(study.groups), "group_word": study.group_word}
    if study.metric in study.units:
        asked["unit"] = study.units[study.metric]
    comparison = study.conclusion.comparison
    if type(comparison) is not type(comparison_of(study.conclusion.design)):
        asked["comparison"] = comparison.meaning  # the design's name alone would mislead
    return json.dumps(asked)


def study_from_table(
    path: str | Path,
    metric: str,
    higher_is_better: bool | None = None,
    *,
    baseline: str = BASELINE,
    target: str | None = None,
    comparison: Comparison | None = None,
    **given: Any,
) -> Study:
    r"""Read anybody's table of runs, or a report's own runs.csv.

    Args:
        path: A table (CSV, TSV, JSON Lines, a workbook or Parquet) with the columns arm, seed and the metric.
        metric: The column of scores.
        higher_is_better: Needed for a metric that is named like an error or a loss.
        baseline: The name of the arm without augmentation.
        target: The condition by which recipes are ranked, if the table has several.
        comparison: That of the design which chose the runs, if the design is not one of ablate's.
        given: `margin`, `level`, `scale`, `folds` and `paired`, as `ablate.analysis.Criteria` takes them.

    Example:
        >>> from pathlib import Path
        >>> from ablate.report import study_from_table
        >>> rows = ["arm,seed,accuracy", "baseline,0,70", "baseline,1,71", "noise,0,80", "noise,1,81"]
        >>> _ = Path("scores.csv").write_text("\n".join(rows))
        >>> study = study_from_table("scores.csv", "accuracy")
        >>> study.conclusion.recipe
        'noise'
    """
    if unknown := set(given) - set(CRITERIA):
        raise InputTypeError(f"study_from_table has no argument {min(unknown)}; it takes {', '.join(CRITERIA)}")
    metric = column_name(metric)
    table = read_table(path, ["arm", "seed", metric, "question", *DEFAULTS])
    table, summaries = _without_summaries(table)
    runs, asked = _read_runs(table, metric, baseline), _question(table, metric)
    higher_is_better = _direction(metric, higher_is_better, asked.get("higher_is_better"))
    target = target or asked.get("target")
    conditions = list(runs["condition"].unique())
    target = _folded(target) if target else conditions[0] if len(conditions) == 1 else "clean"
    searched = runs[(runs["phase"] == "search") & (runs["condition"] == target)]
    if searched.empty:
        raise InputError(f"{path} has no search run in {target!r}: give --target one of {', '.join(conditions)}")
    if not (searched["status"] == "finished").any():
        raise InputError(f"no run in {path} counts: each needs a {metric}, and any status must be 'finished'")

    looks = searched["looks"].iloc[0]
    settings = {key: asked[key] for key in CRITERIA if key in asked} | given
    criteria = Criteria(
        higher_is_better, **settings, looks=max(int(looks), 1) if re.fullmatch("[0-9]{1,20}", looks) else 1
    )
    design, unknown_design = searched["design"].iloc[0] or UNPLANNED, ""
    if comparison is None and (design not in BY_DESIGN_NAME or "comparison" in asked):
        comparison, unknown_design = comparison_of(UNPLANNED), design
    elif comparison is None and comparison_of(design).plots_strength:  # no table holds the parameters for that plot
        design = UNPLANNED
    arms = list(searched["arm"].unique())
    if len(arms) > MOST_ARMS:
        raise InputError(f"{path} has {len(arms):,} arms and the limit is {MOST_ARMS:,}: use a part of it")
    if BASELINE not in arms and not comparison_of(comparison or design).fitted:
        raise InputError(f"no arm in {path} is named {baseline!r}: give --baseline one of {', '.join(arms[:12])}")
    scores = scores_of(searched, metric)
    conclusion, lone = conclude(scores, criteria, design, comparison=comparison), list[str]()
    confirmed = set(runs.loc[runs["phase"] == "confirm", "arm"]) - {BASELINE}
    if len(confirmed) > 1:
        raise InputError(f"{path} confirms {len(confirmed)} arms: the phase confirm is for one recipe and the baseline")
    tested, alerts = min(confirmed, default=None), []
    if (
        tested
        and (asked.get("metric"), asked.get("target")) != (metric, target)
        and _beaten(tested, conclusion, scores)
    ):
        alerts = [f"The runs on the test split are of {tested}, which is not the best for {target} {metric}."]
        tested = None
    if tested and asked.get("constant") is not None:  # only our own training loop records that
        alerts = [NO_EXAMPLES]
    if not tested:
        conclusion, lone = _without_lone_runs(conclusion, scores)
    names = FRACTION_NAMES | (OWN_FRACTIONS if asked.get("constant") is not None else set())
    return Study(
        name=Path(path).stem,
        metric=metric,
        higher_is_better=higher_is_better,
        target=target,
        conclusion=replace(conclusion, recipe=tested) if tested else conclusion,
        runs=runs,
        percent=bool(names & set(re.split("[^a-z0-9]+", metric))) and bool(runs[metric].abs().median() <= 1),
        alerts=alerts,
        unknown_design=unknown_design,
        trivial_score=asked.get("constant"),
        groups=asked.get("groups", {}),
        group_word=asked.get("group_word", Study.group_word),
        units={metric: asked["unit"]} if "unit" in asked else {},
        warnings=[*summaries, *lone],
        data=[f"Scores from {Path(path).name}" + (f", with {baseline} as the baseline." * (baseline != BASELINE))],
    )


def _beaten(arm: str, conclusion: Conclusion, scores: ScoresByArm) -> bool:
    """Whether these scores pick another arm by more than the margin, as they may when the question has changed."""
    if conclusion.recipe in (None, arm) or not (arm in scores or conclusion.comparison.fitted):
        return False
    criteria = conclusion.analysis.criteria
    best, own = (
        conclusion.comparison.over_baseline(name, scores, criteria) for name in (conclusion.recipe or arm, arm)
    )
    return best.gain - own.gain > own.margin


def _without_summaries(table: Table) -> tuple[Table, list[str]]:
    """A row such as `Total` or `noise,mean` is no run, though an arm with several seeds may have such a name."""
    arms, seeds = (table.columns.get(name, [""] * len(table)) for name in ("arm", "seed"))
    seeded = Counter(arm for arm, seed in set(zip(arms, seeds, strict=True)) if seed)
    names = [seed if _is_summary(seed) else arm * (seeded[arm] < 2) for arm, seed in zip(arms, seeds, strict=True)]
    left_out = {row: name for row, name in enumerate(names) if _is_summary(name)}
    if not left_out:
        return table, []
    note = f"Rows that sum up other rows were left out: {', '.join(sorted(set(left_out.values())))}."
    return table.only([row for row in range(len(table)) if row not in left_out]), [note]


def _is_summary(cell: str) -> bool:
    return bool(_SUMMARY.fullmatch(cell.rstrip(":.")))


def _without_lone_runs(conclusion: Conclusion, scores: ScoresByArm) -> tuple[Conclusion, list[str]]:
    """One run may be luck, or a row that is no run at all, so its arm is never the recipe. A fit pools its arms."""
    lone = [arm for arm in scores if arm != BASELINE and sum(map(math.isfinite, scores[arm].values())) == 1]
    if conclusion.comparison.fitted or not {step.arm for step in conclusion.path} & set(lone):
        return conclusion, []
    others = {arm: runs for arm, runs in scores.items() if arm not in lone}
    path = best_path(others, conclusion.analysis.criteria, conclusion.comparison)
    recipe = [BASELINE, *(step.arm for step in path if step.kept)][-1] if path else None
    note = (
        f"An arm with one run is never advised: {', '.join(lone[:5])}{', ...' * (len(lone) > 5)}. Give it more seeds."
    )
    return replace(conclusion, path=path, recipe=recipe), [note]


def _question(table: Table, metric: str) -> dict[str, Any]:
    """Empty for anybody else's table. Of a question about another metric, only what holds for any metric."""
    try:
        asked = dict(json.loads(table.columns["question"][0]))
        same_metric = column_name(asked["metric"]) == metric
    except (LookupError, ValueError, TypeError, AttributeError):
        return {}
    groups = asked.get("groups", {})
    if not (
        all(isinstance(asked.get(key, ""), str) for key in ("target", "group_word", "unit"))
        and isinstance(asked.get("constant"), int | float | None)
        and isinstance(groups, dict)
        and all(isinstance(count, int) for count in groups.values())
    ):
        raise InputError(f"{table.where(0)}: the question is not as ablate wrote it; drop that column")
    return asked if same_metric else {key: asked[key] for key in FOR_ANY_METRIC if key in asked}


def _direction(metric: str, given: bool | None, recorded: bool | None) -> bool:
    """The wrong direction would turn every verdict round, so it is never guessed for what looks like an error."""
    if None not in (given, recorded) and given != recorded:
        raise InputError(f"the table says that {'higher' if recorded else 'lower'} {metric} is better: drop the flag")
    if given is None and recorded is None and ERROR_NAMES & set(re.findall("[a-z]+", metric)):
        raise InputError(f"{metric} looks like an error or a loss: add --lower-is-better, or else --higher-is-better")
    return False not in (given, recorded)


def _read_runs(table: Table, metric: str, baseline: str) -> pd.DataFrame:
    if missing := [name for name in ("arm", "seed", metric) if name not in table.columns]:
        raise InputError(f"{table.path} has no column {missing[0]!r}; it has {', '.join(table.columns)}")
    if metric in ("arm", "seed", *DEFAULTS):
        raise InputError(f"the column {metric!r} describes a run: give --metric the column of scores")
    seeds = table.numbers("seed")
    for row, (arm, seed) in enumerate(zip(table.columns["arm"], seeds, strict=True)):
        if not arm or seed is None or not seed.is_integer():
            raise InputError(f"{table.where(row)}: a run needs an arm, and a whole number as its seed")

    runs = pd.DataFrame({"arm": _arms(table.columns["arm"], baseline), "seed": [int(seed or 0) for seed in seeds]})
    for name, default in DEFAULTS.items():
        runs[name] = [_folded(cell) for cell in table.columns[name]] if name in table.columns else default
    for condition, arms in runs.groupby("condition")["arm"]:
        if not condition or arms.nunique() == 1 < runs["arm"].nunique():
            problem = f"no other arm has the condition {condition!r}" if condition else "a run needs its condition"
            raise InputError(f"{table.where(arms.index[0])}: {problem}; correct or remove the row")
    if unknown := set(runs["phase"]) - set(PHASES):
        raise InputError(f"{table.path} has the phase {min(unknown)!r}: use {', '.join(PHASES)}, or drop the column")
    runs[metric] = [math.nan if score is None else score for score in table.scores(metric)]
    runs.loc[(runs["status"] == "finished") & ~runs[metric].map(math.isfinite), "status"] = "failed"
    return runs


def _arms(names: list[str], baseline: str) -> list[str]:
    """One name for each arm, whatever the order and letter case of its parts."""
    spellings = {BASELINE: BASELINE}

    def arm(name: str) -> str:
        name = re.sub(r"^'(?=[=+@-])", "", name)  # the guard against spreadsheet formulas in our own files
        return tidy("+".join(spellings.setdefault(_folded(part), part.strip()) for part in name.split("+")))

    arms = [arm(name) for name in names]
    reference = arm(baseline)
    if reference != BASELINE and BASELINE in arms:
        raise InputError(f"an arm is named {BASELINE!r} but the baseline is {baseline!r}: rename that arm")
    return [BASELINE if name == reference else name for name in arms]


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().casefold()
