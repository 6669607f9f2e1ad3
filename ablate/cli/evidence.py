"""From stored runs to the tables that a report is made of."""

import io
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ablate import designs
from ablate import report as reporting
from ablate.cli.arms import Part, describe, differing, name_arm, name_parts
from ablate.cli.configs import build, flatten
from ablate.cli.plan import Plan
from ablate.records import RunRecord
from ablate.tracking import Store


def comparisons(plan: Plan, runs: Sequence[RunRecord]) -> Iterator[tuple[str, Plan]]:
    """A sweep's runs and all others under its name, in sets that differ in nothing but augmentation and seed."""
    setups = defaultdict(list)
    for run in runs:
        if run.split == "valid":
            setups[run.setup].append(run)
    settings = {setup: _settings(members[-1]) for setup, members in setups.items()}
    keys = differing(settings.values()) if settings else []
    labels = {
        setup: describe({key: values[key] for key in keys}).replace("/", "_") for setup, values in settings.items()
    }
    stored = {run.key for run in runs}
    for setup, members in setups.items():
        parts = {run.key: [Part(**part) for part in run.parts] for run in members}
        named = name_parts(part for held in parts.values() for part in held)
        asked = [
            {"arm": name_arm(parts[r.key], named), "seed": r.seed, "phase": "search", "key": r.key} for r in members
        ]
        asked += [run for run in plan.runs if run["setup"] == setup and run["key"] not in stored]
        label = labels[setup] if list(labels.values()).count(labels[setup]) == 1 else setup[:6]
        yield (
            f"@{label[:100]}" if len(setups) > 1 else "",
            replace(
                plan,
                runs=sorted(asked, key=lambda run: (run["arm"], run["seed"])),
                candidates={name: asdict(part) for name, part in sorted(named.items())},
                question=plan.question | {"candidates": sorted(named)},
            ),
        )


def gather(store: Store, name: str, plan: Plan, results: Mapping[str, RunRecord], folder: Path) -> reporting.Study:
    metric, higher_is_better = plan.decider(results)
    design = build(plan.design) if plan.design else designs.Sweep()
    conclusion = design.conclude(*plan.asked(results))
    parts = {candidate: Part(**part) for candidate, part in plan.candidates.items()}
    asked = [({key: run[key] for key in ("arm", "seed", "phase")}, results.get(run["key"])) for run in plan.runs]
    finished = [(row, run) for row, run in asked if run and run.status == "finished"]
    first = finished[0][1]
    return reporting.Study(
        name=name,
        command=plan.command,
        metric=metric,
        higher_is_better=higher_is_better,
        target=plan.target,
        conclusion=conclusion,
        runs=pd.DataFrame([row | rest for row, run in asked for rest in _rows(store, row, run, first)]),
        curves=pd.DataFrame(
            [
                (*row.values(), epoch, score)
                for row, run in finished
                for epoch, score in enumerate(run.curves.get(metric, []), 1)
                if not math.isnan(score)
            ],
            columns=["arm", "seed", "phase", "epoch", "score"],
        ),
        per_class=pd.DataFrame(
            [
                (*row.values(), condition, label, score)
                for row, run in finished
                for condition, scores in run.per_class.items()
                for label, score in scores.items()
            ],
            columns=["arm", "seed", "phase", "condition", "label", "score"],
        ),
        changed=_changed(parts, finished),
        examples={
            (row["arm"], row["seed"]): dict(np.load(io.BytesIO(store.read(run, "examples.npz"))))
            for row, run in finished
            if row["phase"] == "confirm" and run.about["metric"]  # a user's trainer gives no per-example scores
        },
        parameters={candidate: part.config for candidate, part in parts.items()},
        settings={key: value for key, value in _settings(first).items() if value not in (None, [])},
        trivial_score=first.about["trivial"].get(metric),
        data=first.about["data"],
        warnings=list(dict.fromkeys(text for _, run in finished for text in run.about["warnings"])) + _notes(finished),
        synthetic=first.about["synthetic"],
        model=first.about["model"],
        percent=first.about["percent"],
        train_commands={row["arm"]: run.command for row, run in finished if row["phase"] != "budget"},
        sample_rate=first.recipe["tested_with"]["sample_rate"],
        recipe_path=(folder / "recipe.yaml").as_posix(),
        study_command=" ".join(filter(None, ["ablate study", first.words, plan.follow_up])),
        recipes_tested=store.tested_recipes(first.data),
        epochs_multiple=plan.epochs_multiple,
        finished=plan.finished,
    )


def _rows(store: Store, row: dict, run: RunRecord | None, example: RunRecord) -> Iterator[dict]:
    """A run's row for each condition. `example` names the conditions, which a failed or missing run cannot."""
    for condition in example.scores:
        yield {
            "split": "test" if row["phase"] == "confirm" else "valid",
            "condition": condition,
            "status": run.status if run else "missing",
            "error": run.error if run else "",
            "run_id": run.run_id if run else "",
            "link": store.link(run) if run else "",
            "seconds": run.seconds if run else np.nan,
            **(run.scores.get(condition, {}) if run else {}),
        }


def _changed(parts: Mapping[str, Part], finished: Sequence[tuple[dict, RunRecord]]) -> dict[str, float]:
    shares: dict[str, list[float]] = defaultdict(list)
    for row, run in finished:
        for candidate in set(row["arm"].split("+")) & set(parts):
            # Where the base holds the same augmentation, the candidate is the repeat: `noise_2`.
            own = [share for name, share in run.changed.items() if re.sub(r"_\d+$", "", name) == parts[candidate].group]
            shares[candidate] += own[-1:]
    return {candidate: float(np.mean(shares[candidate])) for candidate in parts if shares[candidate]}


def _notes(finished: Sequence[tuple[dict, RunRecord]]) -> list[str]:
    """Each arm's notes, from its first run that has any."""
    by_arm: dict[str, list[str]] = {}
    for row, run in finished:
        if run.notes:
            by_arm.setdefault(row["arm"], [f"{row['arm']}, seed {row['seed']}: {note}" for note in run.notes])
    return [note for notes in by_arm.values() for note in notes]


def _settings(run: RunRecord) -> dict:
    varying = {"seed", *(part["group"] for part in run.parts)}
    return flatten({key: value for key, value in run.config.items() if key not in varying})
