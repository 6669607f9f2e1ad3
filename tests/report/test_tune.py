"""The report of a tune, on confirmations whose gains are planted."""

import io
import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from ablate.errors import InputError
from ablate.report import TUNE_FILE_NAMES, Tuning, build_tune
from ablate.report.tune.findings import TuneFindings
from ablate.search import Search

BASELINE = {"clean": 0.75, "noisy": 0.40, "reverberant": 0.62}
RECIPE = {"noise": "noise at 0 to 20 dB SNR, on 80% of clips", "shift": "shifts of up to 200 ms, on every clip"}
DEFAULT = {"noise": "noise at 5 to 30 dB SNR, on 50% of clips"}


def tuned(recipe_gain=0.2, default_gain=0.1, seeds=5, sigma=0.005, failing=(), random=0, **fields):
    """A gain is one number, or one for each condition. None makes the default the recipe's runs."""
    random, rows = np.random.default_rng(random), []
    words = {"recipe": fields.get("recipe", RECIPE), "default": fields.get("default", DEFAULT)}

    def run(arm, seed, phase, gain, **more):
        failed = (arm, seed) in failing
        for (condition, score), gained in zip(BASELINE.items(), np.broadcast_to(gain, 3), strict=True):
            score += gained + 0.01 * (seed % 5) + random.normal(0, sigma)  # a seed is lucky for every arm
            rows.append(
                {"arm": arm, "seed": seed, "phase": phase, "split": "test" if phase == "confirm" else "valid"}
                | {"condition": condition, "status": "failed" if failed else "finished", "run_id": f"{arm}{seed}"}
                | {"error": "OSError: /srv/me/a.wav" * failed, "accuracy": math.nan if failed else score, **more}
            )

    for level in range(4):
        run(f"noise:{level}", 0, "search", 0.03 * level, **{"level.noise": level})
    for seed in range(1000, 1000 + seeds):
        gains = {"baseline": 0, "recipe": recipe_gain, "default": default_gain}
        for arm, gain in gains.items():
            if twin := "recipe" if gain is None else "baseline" if words.get(arm) == {} else "":
                rows += [row | {"arm": arm} for row in rows if (row["arm"], row["seed"]) == (twin, seed)]
            else:
                run(arm, seed, "confirm", gain, **{"level.noise": list(gains).index(arm) * 2 % 3})
    costs = [["shift", 3, 0.01, -0.01, 0.03, "unclear"], ["noise", 2, 0.09, 0.05, 0.13, "helps"]]
    given = {
        "name": "digits",
        "metric": "accuracy",
        "higher_is_better": True,
        "percent": True,
        "weights": dict.fromkeys(BASELINE, 1 / 3),
        "runs": pd.DataFrame(rows),
        "ladders": {"noise": [DEFAULT["noise"], RECIPE["noise"], "noise at −10 to 10 dB SNR, on every clip"]},
        "costs": pd.DataFrame(costs, columns=["name", "level", "cost", "low", "high", "verdict"]),
        "preset": "speech",
        "command": "ablate tune data=fsdd",
        "recipe_path": "results/digits/recipe.yaml",
        "test_uses": 1,
    }
    return Tuning(**given | words | fields)


def text_of(tuning):
    return " ".join(build_tune(tuning).text.split())


def test_a_baseline_that_holds_the_users_base_is_not_called_no_augmentation():
    text = text_of(tuned(has_base=True))
    assert "over your base alone" in text and "no augmentation" not in text


def test_the_answer_ends_with_the_advice_its_code_its_gains_its_recipe_and_its_guards():
    report = build_tune(tuned(guards={"clean": 0.01}))
    marks = ["removing each part", "use it.", "Compose.load(", "recipe over baseline", RECIPE["noise"], "clean held."]
    places = [report.text.index(mark) for mark in marks]
    assert places == sorted(places) and "cover training seeds" in " ".join(report.text.split())
    assert max(map(len, report.text.splitlines())) <= 100
    assert (report.recipe, list(report.effects["name"]), len(report.interactions)) == ("recipe", ["noise", "shift"], 0)
    assert set(report.files) == set(TUNE_FILE_NAMES)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_mean_has_a_paired_t_interval_and_the_conditions_share_their_error_rate(sign):
    tuning = tuned(weights={"clean": 0.25, "noisy": 0.75}, higher_is_better=sign > 0)
    table = pd.read_csv(io.StringIO(build_tune(tuning).files["confirmation.csv"]), index_col=["arm", "condition"])
    assert list(table) == ["score", "gain", "low", "high"] and len(table) == 12
    scores = tuning.runs.query("phase == 'confirm'").pivot(index=["arm", "seed"], columns="condition")["accuracy"]
    scores = scores.assign(mean=0.25 * scores["clean"] + 0.75 * scores["noisy"]).astype(float)
    for condition, level in {"mean": 0.95, "reverberant": 1 - 0.05 / 3}.items():
        recipe, baseline = (scores.loc[arm, condition] for arm in ("recipe", "baseline"))
        interval = stats.ttest_rel(sign * recipe, sign * baseline).confidence_interval(level)
        expected = [recipe.mean(), sign * (recipe - baseline).mean(), *interval]
        assert table.loc["recipe", condition].tolist() == pytest.approx(expected)
    assert (table.loc["baseline", ["gain", "low", "high"]] == 0).all(axis=None)


GUARD = {"guards": {"clean": 0.01}}
CASES = {
    "The recipe gains: use it.": {},
    "The recipe gains and ties with the default: use either.": {"default_gain": 0.2},
    "The recipe lost to the default: use default.yaml.": {"recipe_gain": 0.05},
    "The recipe did not gain, and lost to the default: use default.yaml.": {"recipe_gain": 0},
    "The recipe did not gain: use no augmentation.": {"recipe_gain": 0, "default_gain": 0, "sigma": 0.001},
    "The recipe did not gain, it hurt: use no augmentation.": {"recipe_gain": -0.1, "default_gain": -0.05},
    "The recipe did not gain clearly: use no augmentation.": {"recipe_gain": 0.02, "default_gain": 0, "sigma": 0.05},
    "The recipe is empty, so it did not gain: use default.yaml.": {"recipe": {}},
    "The recipe is empty, so it did not gain: use no augmentation.": {"recipe": {}, "default": {}},
    "The recipe has a cost: 5.": {"recipe_gain": (-0.052, 0.3, 0.2), "sigma": 0.001},
    "The recipe broke a guard: use default.yaml.": {"recipe_gain": (-0.05, 0.3, 0.2), **GUARD},
    "may break a guard: use it only if": {"recipe_gain": (-0.02, 0.3, 0.2), "sigma": 0.02, **GUARD},
    "ties with the default, but may break a guard: use default.yaml.": {
        "recipe_gain": (-0.02, 0.22, 0.1),
        "sigma": 0.02,
        **GUARD,
    },
    "The default lost more than the guard on clean": {"recipe_gain": 0.05, "default_gain": (-0.1, 0.3, 0.3), **GUARD},
    "The recipe trails the default by 5.": {"recipe_gain": (0.048, 0.3, 0.2), "sigma": 0.001},
    "too small for a search": {"searched": False, "default_gain": None, "default": RECIPE},
    "The search found nothing better": {"default_gain": None, "default": RECIPE},
    "The recipe of first, tried again with train.epochs=40:": {"confirms": "first", "changes": "train.epochs=40"},
    "The recipe gains on the 7 test speakers": {"groups": {"valid": 9, "test": 7}},
    "from validation scores on these speakers:": {"groups": {"valid": 2}},
    "from validation scores:": {"groups": {"valid": 2}, "folds": 3},
    "This test split has been used 3 times": {"test_uses": 3},
    "The data is synthetic.": {"synthetic": True},
}


@pytest.mark.parametrize("sentence", CASES)
def test_each_outcome_is_called_by_its_name(sentence):
    assert sentence in text_of(tuned(**CASES[sentence]))


def test_a_wide_interval_is_no_reason_to_advise_the_arm_that_scored_worse():
    def with_gains(**gains):
        tuning = tuned(recipe_gain=0, default_gain=0, seeds=2, sigma=0)
        added = [gains[run.arm][run.seed % 2] if run.arm in gains else 0 for run in tuning.runs.itertuples()]
        return text_of(replace(tuning, runs=tuning.runs.assign(accuracy=tuning.runs.accuracy + added)))

    unclear = with_gains(recipe=(0.07, 0.11), default=(0.08, 0.11))
    assert "did not gain clearly: use default.yaml, which is not confirmed." in unclear
    same = text_of(tuned(recipe_gain=0.005, default_gain=None, default=RECIPE, sigma=0.05))
    assert "did not gain clearly: use it as the best guess." in same and "default.yaml" not in same
    low, high = (0.15, 0.16), (0.22, 0.21)
    assert "not clearly different from the default: use default.yaml." in with_gains(recipe=low, default=high)
    assert "not clearly different from the default: use the recipe." in with_gains(recipe=high, default=low)


def test_the_answer_describes_and_loads_the_arm_that_it_advises():
    answer = build_tune(tuned(recipe_gain=0.05)).text.partition("use default.yaml.")[2]
    assert all(words in answer for words in (DEFAULT["noise"], "default over baseline", "digits/default.yaml"))
    assert RECIPE["shift"] not in answer and "recipe.yaml" not in answer


@pytest.mark.parametrize("sign", [1, -1])
def test_the_curves_of_strength_are_those_of_the_search(sign):
    search, rows = Search(["shift", "noise"], runs=30, growing=["noise"], folds=2), []
    random = np.random.default_rng(0)
    while trials := search.ask():
        merits = [
            0.1 * t.levels["noise"] - 0.03 * (t.levels["shift"] - 2) ** 2 + random.normal(0, 0.01) for t in trials
        ]
        search.tell(trials, merits)
        rows += [("search", str(t.levels), t.seed, t.levels, merit) for t, merit in zip(trials, merits, strict=True)]
    runs = pd.DataFrame(
        {"phase": phase, "arm": arm, "seed": seed, "accuracy": sign * merit, "level.noise": levels["noise"]}
        | {"level.shift": levels["shift"], "condition": "clean", "status": "finished"}
        for phase, arm, seed, levels, merit in [*rows, ("confirm", "recipe", 1000, search.best, 0.5)]
    )
    ladders = {"ladders": {"shift": "abc", "noise": "abcd"}, "first_levels": {"noise": 3}, "folds": 2}
    tuning = tuned(runs=runs, weights={"clean": 1}, higher_is_better=sign > 0, **ladders)
    page = build_tune(tuning).files["report.md"]
    assert len(search.removal_costs()) == 2
    for part in search.removal_costs():
        gain, low, high = (f"{100 * value:+.1f}" for value in (part.cost, part.low, part.high))
        assert (
            f"{part.name} at level {part.level}, in the recipe | {'abcd'[part.level - 1]} | ▲ {gain} ({low} to {high})"
            in page
        )


def test_other_models_stand_beside_the_answer_also_when_they_contradict_it():
    other = tuned(recipe_gain=-0.05, confirms="digits", changes="model=large", sigma=0.001)
    report = build_tune(tuned(others=[other]))
    assert "model=large: it hurts. Its gain in mean accuracy is −5.0 points" in report.text
    assert "| as tuned (this report) | test mean accuracy |" in report.files["report.md"]


DOUBTS = {
    "a failed run": {"failing": [("recipe", 1002), ("default", 1000)]},
    "one surviving seed": {"seeds": 2, "failing": [("recipe", 1000), ("default", 1000)]},
    "no surviving seed": {"seeds": 1, "failing": [(arm, 1000) for arm in ("baseline", "default", "recipe")]},
    "one seed": {"seeds": 1},
    "no variance": {"sigma": 0},
    "unfinished": {"finished": False},
}


@pytest.mark.parametrize("doubt", DOUBTS)
def test_runs_that_cannot_show_a_gain_give_no_claim(doubt):
    report = build_tune(tuned(**DOUBTS[doubt], **GUARD))
    assert report.gain == "not confirmed" and "The recipe is not confirmed" in report.text
    assert ": use " not in report.text and " held" not in report.text and ") ▲" not in report.text
    assert (report.confirmation.query("arm == 'recipe'")["low"] == -math.inf).all()


@pytest.mark.parametrize("rows", [0, 12])
def test_there_is_no_recipe_before_the_search_has_ended(rows):
    tuning = tuned(recipe=None, finished=False)
    report = build_tune(replace(tuning, runs=tuning.runs.head(rows) if rows else pd.DataFrame()))
    assert (report.recipe, report.gain, len(report.effects), len(report.confirmation)) == (None, "", 0, 0)
    assert "No recipe yet." in report.text


def test_a_users_text_stays_text_and_this_machines_folders_stay_out(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = "=<b>[a](b)_&\x1b"
    tuning = tuned(name=name, recipe={name: "noise from /srv/me/noises"}, failing=[("noise:1", 0)], warnings=[name])
    runs, costs = tuning.runs.replace({"condition": {"reverberant": name}}), tuning.costs.replace("shift", name)
    report = build_tune(replace(tuning, runs=runs, costs=costs, weights={name: 1}, recipe_path=f"{tmp_path}/r.yaml"))
    assert "<b>" not in report.files["report.html"] + report.files["gains.svg"] + report.latex
    assert "[a](b)" not in report.files["report.md"] and "\x1b" not in report.text
    assert all(f"'{name}" in report.files[f"{table}.csv"] for table in ("runs", "parts", "confirmation"))
    assert not any(folder in text for text in [report.text, *report.files.values()] for folder in ("/srv", "/tmp"))


def test_a_condition_may_not_take_the_objectives_name():
    with pytest.raises(InputError, match="another name"):
        build_tune(tuned(weights={"mean": 1}))


def test_an_easy_fold_does_not_make_its_runs_the_best():
    tuning = tuned(sigma=0)
    search = tuning.runs[tuning.runs["phase"] == "search"]
    easy = search.assign(seed=1, accuracy=search["accuracy"] + 0.2)
    tuning = replace(tuning, runs=pd.concat([search, easy, tuning.runs.drop(search.index)]), folds=2)
    scores = TuneFindings(tuning).levelled_scores()
    assert scores[:4] == pytest.approx(scores[4:])
    assert np.diff(scores[:4]) == pytest.approx([0.03] * 3)
    assert "each dot is corrected for its fold" in build_tune(tuning).files["report.md"]
