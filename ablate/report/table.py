"""A study from anybody's table of runs."""

import json
import math
import re
import unicodedata
from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd

from ablate.analysis.arms import BASELINE, DEFAULT, RECIPE, arm_of, tidy
from ablate.analysis.chance import chance_level
from ablate.analysis.comparisons import BY_DESIGN_NAME, Comparison, comparison_of
from ablate.analysis.criteria import Criteria
from ablate.analysis.evidence import Evidence
from ablate.analysis.measurements import CONFIRM, LONGER, PILOT, RUN, SEARCH, SHARED, Measurements, Objective
from ablate.analysis.path import best_path, pick_of
from ablate.analysis.scores import Scores
from ablate.analysis.table import with_folds_by_seed
from ablate.directions import usual_direction
from ablate.errors import InputError, InputTypeError
from ablate.report.cautions import DOUBTS
from ablate.report.portable import without_folders
from ablate.report.study import Study
from ablate.report.wording import listing
from ablate.tables import Table, column_name, read_table

UNPLANNED = "sweep"
DEFAULTS = {"phase": SEARCH, "split": "", "condition": "clean", "status": "finished", "design": UNPLANNED, "looks": "1"}
PHASES = (SEARCH, CONFIRM, LONGER, PILOT, SHARED)
CRITERIA = ("margin", "level", "scale")
FOR_ANY_METRIC = ("target", "weights", "level", "comparison", "folds", "groups", "group_word", "doubts")
FRACTION_NAMES = {"accuracy", "acc", "f1", "map", "auc", "precision", "recall"}
OWN_FRACTIONS = {"wer", "cer", "eer"}  # in another's table, 0.8 may well mean 0.8%
MOST_ARMS = 2000
_SUMMARY = re.compile(r"(grand |sub)?totals?|sum|mean|average|avg|median|overall|std|stdev|sd", re.IGNORECASE)


def question_of(study: Study) -> str:
    """What a study asked, for a column of its runs.csv: without it, the same scores could give another answer."""
    evidence, objective = study.evidence, study.found.objective
    asked: dict[str, Any] = {"metric": study.metric, "target": objective.name}
    asked |= {"constant": chance_level(evidence) if evidence.chance else None}
    asked |= {key: getattr(objective.criteria, key) for key in ("higher_is_better", *CRITERIA)}
    is_own_design = evidence.comparison and type(evidence.comparison) is not type(comparison_of(evidence.design))
    where_known = {
        "weights": objective.weights if len(objective.weights) > 1 else None,
        "guards": objective.guards,
        "groups": evidence.groups,
        "group_word": evidence.groups and study.group_word,
        "unit": study.unit,
        "at_chance": not study.found.learnt,
        "doubts": {
            caution.kind: without_folders(caution.facts["detail"])
            for caution in study.decision.cautions
            if caution.kind in DOUBTS
        },
        "comparison": is_own_design and study.found.comparison.meaning,  # the design's name alone would mislead
    }
    return json.dumps(asked | {key: value for key, value in where_known.items() if value})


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
        higher_is_better: Needed unless the metric has a usual name, such as accuracy or wer.
        baseline: The name of the arm without augmentation.
        target: The condition by which recipes are ranked, if the table has several.
        comparison: That of the design which chose the runs, if the design is not one of ablate's.
        given: `margin`, `level`, `scale` and `folds`, as `ablate.analysis.analyse` takes them.

    Example:
        >>> from pathlib import Path
        >>> from ablate.report import study_from_table
        >>> rows = ["arm,seed,accuracy", "baseline,0,70", "baseline,1,71", "noise,0,80", "noise,1,81"]
        >>> _ = Path("scores.csv").write_text("\n".join(rows))
        >>> study = study_from_table("scores.csv", "accuracy")
        >>> study.decision.advised
        'noise'
    """
    if unknown := set(given) - {*CRITERIA, "folds"}:
        raise InputTypeError(f"study_from_table has no argument {min(unknown)}; it takes {', '.join(CRITERIA)}, folds")
    metric = column_name(metric)
    table, summaries = _without_summaries(read_table(path, ["arm", "seed", metric, "question", *DEFAULTS]))
    asked = _question(table, metric)
    runs = _read_runs(table, metric, baseline, given.pop("folds", asked.get("folds", 1)))
    is_tune = {DEFAULT, RECIPE} <= set(runs.loc[runs["phase"] == CONFIRM, "arm"])
    looks = int(looks) if re.fullmatch("[1-9][0-9]{0,19}", looks := runs["looks"].iloc[0]) else 1
    direction = _direction(metric, higher_is_better, asked.get("higher_is_better"))
    criteria = Criteria(direction, **{key: asked[key] for key in CRITERIA if key in asked} | given, looks=looks)
    weights = _weights(runs, target, asked, is_tune)
    measured = Measurements(runs, Objective(metric, criteria, weights, asked.get("guards", {})))

    design, doubts, lone = runs["design"].iloc[0] or UNPLANNED, dict(asked.get("doubts", {})), list[str]()
    if comparison:
        doubts.pop("unknown design", None)
    if is_tune:
        finalists, design = _finalists_of_tune(table, runs), "tune"
    else:
        if comparison is None and (design not in BY_DESIGN_NAME or "comparison" in asked):
            comparison, doubts["unknown design"] = comparison_of(UNPLANNED), design
        elif comparison is None and comparison_of(design).plots_strength:  # no table holds the parameters for that plot
            design = UNPLANNED
        comparison = comparison or comparison_of(design)
        _check_search(measured, comparison, path, baseline)
        is_same_question = (asked.get("metric"), asked.get("target")) == (metric, measured.objective.name)
        pick, lone = _pick(measured, comparison)
        if (tested := _tested(runs, path)) and not is_same_question and _is_beaten(tested, pick, measured, comparison):
            doubts["other question"], tested = tested, None
            measured = Measurements(runs[runs["phase"] != CONFIRM], measured.objective)
        pick = tested or pick
        finalists = {BASELINE: BASELINE, pick: pick} if pick else {}

    is_ours = asked.get("constant") is not None  # only our own training loop records that
    evidence = Evidence(
        measured,
        finalists,
        design,
        None if is_tune else comparison,
        chance=dict.fromkeys(measured.by_run["held_out"], asked["constant"]) if is_ours else {},
        at_chance=bool(asked.get("at_chance")),
        groups=asked.get("groups", {}),
        doubts=doubts | ({"no examples": ""} if is_ours else {}),
    )
    names = FRACTION_NAMES | (OWN_FRACTIONS if is_ours else set())
    return Study(
        Path(path).stem,
        evidence,
        percent=bool(names & set(re.split("[^a-z0-9]+", metric))) and bool(runs[metric].abs().median() <= 1),
        unit=asked.get("unit", ""),
        group_word=asked.get("group_word", Study.group_word),
        warnings=[*summaries, *lone],
        data=[f"Scores from {Path(path).name}{f', with {baseline} as the baseline.' if baseline != BASELINE else ''}"],
    )


def _weights(runs: pd.DataFrame, target: str | None, asked: dict[str, Any], is_tune: bool) -> dict[str, float]:
    conditions = list(runs["condition"].unique())
    if not target and ("weights" in asked or (is_tune and "target" not in asked)):
        weights = asked.get("weights") or dict.fromkeys(conditions, 1 / len(conditions))
    else:
        weights = {target or asked.get("target") or (conditions[0] if len(conditions) == 1 else "clean"): 1.0}
    if absent := [name for name in map(_folded, weights) if name not in conditions]:
        raise InputError(f"the table has no run in {absent[0]!r}: give --target one of {', '.join(conditions)}")
    return {_folded(name): weight for name, weight in weights.items()}


def _check_search(measured: Measurements, comparison: Comparison, path: str | Path, baseline: str) -> None:
    scores = measured.scores()
    if not any(math.isfinite(score) for runs in scores.values() for score in runs.values()):
        metric = measured.objective.metric
        raise InputError(f"no search run in {path} counts: each needs a {metric}, and any status must be 'finished'")
    if len(scores) > MOST_ARMS:
        raise InputError(f"{path} has {len(scores):,} arms and the limit is {MOST_ARMS:,}: use a part of it")
    if BASELINE not in scores and not comparison.fitted:
        raise InputError(
            f"no arm in {path} is named {baseline!r}: give --baseline one of {', '.join(list(scores)[:12])}"
        )


def _finalists_of_tune(table: Table, runs: pd.DataFrame) -> dict[str, str]:
    """Each finalist's arm, from the columns of levels. Without those, its name stands for it."""
    levels = {
        found[1]: cells for name, cells in table.columns.items() if (found := re.fullmatch(r"level[._](.+)", name))
    }
    finalists = {BASELINE: BASELINE}
    for name in (DEFAULT, RECIPE):
        row = runs.index[(runs["phase"] == CONFIRM) & (runs["arm"] == name)][0]
        parts = (f"{group}:level{cells[row]}" for group, cells in levels.items() if cells[row] not in ("", "0"))
        finalists[name] = arm_of(parts) if levels else name
    return finalists


def _tested(runs: pd.DataFrame, path: str | Path) -> str | None:
    confirmed = set(runs.loc[runs["phase"] == CONFIRM, "arm"]) - {BASELINE}
    if len(confirmed) > 1:
        raise InputError(f"{path} confirms {len(confirmed)} arms: the phase confirm is for one recipe and the baseline")
    return min(confirmed, default=None)


def _pick(measured: Measurements, comparison: Comparison) -> tuple[str | None, list[str]]:
    """One run may be luck, or a row that is no run at all, so its arm is never picked. A fit pools its arms."""
    scores, criteria = measured.scores(), measured.objective.criteria
    lone = [arm for arm in scores if arm != BASELINE and sum(map(math.isfinite, scores[arm].values())) == 1]
    path = best_path(scores, criteria, comparison)
    if comparison.fitted or not {step.arm for step in path} & set(lone):
        return pick_of(path), []
    others = Scores({arm: runs for arm, runs in scores.items() if arm not in lone}, scores.held_out)
    note = f"An arm with one run is never advised: {listing(lone, 5)}. Give it more seeds."
    return pick_of(best_path(others, criteria, comparison)), [note]


def _is_beaten(arm: str, pick: str | None, measured: Measurements, comparison: Comparison) -> bool:
    """Whether these scores pick another arm by more than the margin, as they may when the question has changed."""
    scores = measured.scores()
    if pick is None or pick == arm or not (arm in scores or comparison.fitted):
        return False
    best, own = (comparison.over_baseline(name, scores, measured.objective.criteria) for name in (pick, arm))
    return best.gain - own.gain > own.margin


def _without_summaries(table: Table) -> tuple[Table, list[str]]:
    """A row such as `Total` or `noise,mean` is no run, though an arm with several seeds may have such a name."""
    arms, seeds = (table.columns.get(name, [""] * len(table)) for name in ("arm", "seed"))
    seeded = Counter(arm for arm, seed in set(zip(arms, seeds, strict=True)) if seed)
    names = [
        seed if _is_summary(seed) else arm if seeded[arm] < 2 else "" for arm, seed in zip(arms, seeds, strict=True)
    ]
    left_out = {row: name for row, name in enumerate(names) if _is_summary(name)}
    if not left_out:
        return table, []
    note = f"Rows that sum up other rows were left out: {', '.join(sorted(set(left_out.values())))}."
    return table.only([row for row in range(len(table)) if row not in left_out]), [note]


def _is_summary(cell: str) -> bool:
    return bool(_SUMMARY.fullmatch(cell.rstrip(":.")))


def _question(table: Table, metric: str) -> dict[str, Any]:
    """Empty for anybody else's table. Of a question about another metric, only what holds for any metric."""
    try:
        asked = dict(json.loads(table.columns["question"][0]))
        same_metric = column_name(asked["metric"]) == metric
    except (LookupError, ValueError, TypeError, AttributeError):
        return {}
    by_name = [asked.get(key, {}) for key in ("groups", "weights", "guards")]
    if not (
        all(isinstance(asked.get(key, ""), str) for key in ("target", "group_word", "unit"))
        and isinstance(doubts := asked.get("doubts", {}), dict)
        and all(kind in DOUBTS and isinstance(detail, str) for kind, detail in doubts.items())
        and isinstance(asked.get("constant"), int | float | None)
        and all(isinstance(each, dict) and all(isinstance(n, int | float) for n in each.values()) for each in by_name)
    ):
        raise InputError(f"{table.where(0)}: the question is not as ablate wrote it; drop that column")
    return asked if same_metric else {key: asked[key] for key in FOR_ANY_METRIC if key in asked}


def _direction(metric: str, given: bool | None, recorded: bool | None) -> bool:
    """The wrong direction would turn every verdict round, so it is never guessed."""
    if None not in (given, recorded) and given != recorded:
        raise InputError(f"the table says that {'higher' if recorded else 'lower'} {metric} is better: drop the flag")
    known = [each for each in (given, recorded, usual_direction(metric)) if each is not None]
    if not known:
        raise InputError(f"is a higher {metric} better? Add --higher-is-better or --lower-is-better")
    return known[0]


def _read_runs(table: Table, metric: str, baseline: str, folds: int) -> pd.DataFrame:
    if missing := [name for name in ("arm", "seed", metric) if name not in table.columns]:
        raise InputError(f"{table.path} has no column {missing[0]!r}; it has {', '.join(table.columns)}")
    if metric in ("arm", "seed", "fold", *DEFAULTS):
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
    is_test = runs["phase"] == CONFIRM
    if len(splits := runs.loc[runs["phase"] == SEARCH, "split"].unique()) > 1:
        raise InputError(f"{table.path} mixes more than one split ({', '.join(splits)}): analyse one at a time")
    runs["split"] = runs["split"].where(
        is_test & (runs["split"] == "valid"), is_test.map({True: "test", False: "valid"})
    )
    if "fold" in table.columns:
        names = sorted(set(table.columns["fold"]) - {""}, key=lambda name: (len(name), name))
        runs["fold"] = [
            (int(name) if name.isdecimal() else names.index(name)) if name else None for name in table.columns["fold"]
        ]
    else:
        runs["fold"] = with_folds_by_seed(runs, folds).reindex(columns=["fold"])["fold"].mask(is_test)
    if len(twice := runs[runs.duplicated([*RUN, "condition"])]):
        run = f"{twice['arm'].iloc[0]} with seed {twice['seed'].iloc[0]}"
        raise InputError(f"{table.where(twice.index[0])}: {run} appears more than once: keep one row per arm and seed")
    return runs.astype({"fold": "Int64"})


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
