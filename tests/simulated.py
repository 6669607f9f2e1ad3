"""Experiments with planted effects and no training, in the form that the engine hands to the report."""

import math
import random
from dataclasses import replace

import numpy as np
import pandas as pd

from ablate import designs
from ablate.analysis import Criteria, parts_of
from ablate.analysis.evidence import Evidence, Rungs
from ablate.analysis.measurements import Measurements, Objective, held_out_name
from ablate.analysis.scores import Scores
from ablate.report.study import Study

BASELINE = {"clean": 0.75, "noisy": 0.45, "reverberant": 0.62}
PLANTED = {
    "clean": {"speed": 0.06, "specaug": 0.04, "pitch": -0.07, "noise": -0.04, "gain": 0, "reverb": 0.005},
    "noisy": {"noise": 0.15, "pitch": -0.05},
}
NOISE = ["noise at 5 to 30 dB SNR, on 50% of clips", "noise at 0 to 20 dB SNR, on 80% of clips", "loud noise"]


def luck(*of):
    return random.Random(repr(of)).gauss(0, 1)


def follow(design, question, score_of):
    """The new runs of each round that the design asks for, and its search once it has ended."""
    search, rounds, scores = design.start(question), [], {}
    for runs in design.rounds(search):
        rounds.append([run for run in runs if run not in scores])
        scores |= {run: score_of(run) for run in runs}
        search.scores = Scores.of_runs([(run.arm, run.seed, str(run.fold), at) for run, at in scores.items()])
    return rounds, search


def rows_of(arm, seed, phase, scores, fold=None, split=None, failed=False, **more):
    return [
        {"arm": arm, "seed": seed, "phase": phase, "fold": fold, "condition": condition}
        | {"split": split or ("test" if phase == "confirm" and fold is None else "valid")}
        | {"status": "failed" if failed else "finished", "error": "OSError: /srv/me/a.wav" if failed else ""}
        | {"link": f"https://mlflow.example/#/runs/{seed}", "accuracy": math.nan if failed else score, **more}
        for condition, score in scores.items()
    ]


def recipe_of(*targets):
    return {"transforms": [{"_target_": f"ablate.augment.{t}"} for t in targets], "tested_with": {"sample_rate": 8000}}


def simulate(design=None, planted=PLANTED, failing=(), sigma=0.008, question=None, **fields):
    """A study. In the usual one speed and specaug help, pitch hurts, and noise helps only in noise."""
    design, question = design or designs.Forward(), designs.Question(tuple(planted["clean"]), **(question or {}))

    def trained(run, phase):
        scores = {
            condition: BASELINE[condition]
            + sum(effects.get(part, 0) for part in parts_of(run.arm))
            + sigma * luck(run.arm, run.seed, phase, condition)
            for condition, effects in planted.items()
        }
        return rows_of(run.arm, run.seed, phase, scores, run.fold, failed=(run.arm, run.seed) in failing)

    rounds, search = follow(design, question, lambda run: trained(run, "search")[0]["accuracy"])
    pick, seeds = design.pick(search), design.closing_seeds(question)
    finalists = {"baseline": "baseline", pick: pick} if pick else {}
    fresh = replace(question, first_seed=1000, folds=1).runs(list(finalists) if len(finalists) > 1 else [], seeds)
    phases = {"search": [run for runs in rounds for run in runs], "confirm": fresh}
    phases["budget"] = question.runs(question.longer_arms, seeds)
    runs = pd.DataFrame(row for phase, some in phases.items() for run in some for row in trained(run, phase))
    clean = runs.query("condition == 'clean'").rename(columns={"accuracy": "score"}).dropna(subset="score")
    clean = clean.assign(held_out=list(map(held_out_name, clean["split"], clean["fold"])))
    evidence = Evidence(
        Measurements(runs.astype({"fold": "Int64"}), Objective("accuracy", question.criteria, {"clean": 1})),
        finalists,
        design.name,
        design.comparison,
        folds=question.folds,
        chance=dict.fromkeys(clean["held_out"], 0.1 if question.higher_is_better else 0.9),
        test_uses=1,
        changed=dict.fromkeys(question.candidates, 0.6),
        curves=pd.concat(clean.assign(epoch=epoch, score=clean["score"] * (1 - 0.3**epoch)) for epoch in range(1, 9)),
        per_class=pd.concat(clean.assign(label=label) for label in ("yes", "no", "stop")),
    )
    study = Study(
        "digits",
        evidence,
        command="ablate study data=fsdd seeds=5",
        study_command="ablate study data=fsdd",
        train_commands={arm: f"ablate train data=fsdd candidates={arm}" for arm in finalists},
        recipe_path="results/digits/recipe.yaml",
        recipes=dict.fromkeys(finalists, recipe_of("Speed")),
        parameters={name: {"p": 0.6} for name in question.candidates},
        settings={"train.epochs": 8},
        model="ablate.models.ConvEncoder",
        percent=True,
        epochs_multiple=3,
    )
    return changed(study, **fields)


def tuned(recipe=0.2, default=0.1, seeds=5, sigma=0.005, failing=(), on_folds=None, guards=None, **fields):
    """A tune. A finalist's gain is one number, or one for each condition. With None, the search kept the default.

    `on_folds` are the gains of the default and the recipe on four validation folds that join the test split.
    """
    levels = {"baseline": 0, "default": 1, "recipe": 1 if recipe is None else 2}

    def trained(arm, level, seed, phase, gain, fold=None):
        scores = {
            condition: score + gained + 0.01 * (seed % 5) + sigma * luck(level, seed, fold, condition)
            for (condition, score), gained in zip(BASELINE.items(), np.broadcast_to(gain, 3), strict=True)
        }
        return rows_of(arm, seed, phase, scores, fold, failed=(arm, seed) in failing, **{"level.noise": level})

    arms = ["baseline", *(f"noise:level{level}" for level in (1, 2, 3))]
    rows = [row for level, arm in enumerate(arms) for row in trained(arm, level, 0, "search", 0.03 * level)]
    gains = 0, default, default if recipe is None else recipe
    for (arm, level), gain, on_fold in zip(levels.items(), gains, (0, *(on_folds or (0, 0))), strict=True):
        for seed in range(seeds):
            rows += trained(arm, level, 1000 + seed, "confirm", gain)
        for fold in range(4 if on_folds else 0):
            rows += trained(arm, level, 1000 + fold, "confirm", on_fold, fold)
    objective = Objective("accuracy", Criteria(), dict.fromkeys(BASELINE, 1 / 3), guards or {})
    evidence = Evidence(
        Measurements(pd.DataFrame(rows).astype({"fold": "Int64"}), objective),
        {name: arms[level] for name, level in levels.items()},
        "tune",
        ladders={"noise": Rungs(NOISE, 3)},
        test_uses=1,
    )
    study = Study(
        "digits",
        evidence,
        command="ablate tune data=fsdd",
        recipe_path="results/digits/recipe.yaml",
        recipes=dict.fromkeys(levels, recipe_of("Noise")),
        in_words=dict(zip(arms[1:], NOISE, strict=True)),
        percent=True,
        preset="speech",
    )
    return changed(study, **fields)


def changed(study, **fields):
    """The study with other fields, be they its own, its evidence's or its objective's, or with other `runs`."""

    def within(record):
        return replace(record, **{key: fields.pop(key) for key in record.__dataclass_fields__.keys() & fields.keys()})

    measured = study.evidence.measured
    fields["measured"] = Measurements(fields.pop("runs", measured.runs), within(measured.objective))
    return replace(study, evidence=within(study.evidence), **fields)


def shifted(study, rows, by, table="runs"):
    """The study with the scores of the rows that a query selects moved, in its runs, curves or per_class."""
    frame = study.evidence.measured.runs if table == "runs" else getattr(study.evidence, table)
    column = "accuracy" if table == "runs" else "score"
    return changed(study, **{table: frame.assign(**{column: frame[column] + by * frame.eval(rows)})})
