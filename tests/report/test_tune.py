"""The report of a tune, on confirmations whose gains are planted."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from ablate.analysis import Criteria
from ablate.analysis.evidence import Rungs
from ablate.report import build, study_from_table, write
from ablate.search import Search
from tests.simulated import NOISE, changed, rows_of, tuned


def text_of(study):
    return " ".join(build(study).text.split())


@pytest.mark.parametrize("sign", [1, -1])
def test_the_mean_has_a_paired_t_interval_and_the_conditions_share_their_error_rate(sign):
    study = tuned(recipe=None, seeds=13, weights={"clean": 0.25, "noisy": 0.75}, criteria=Criteria(sign > 0))
    table = pd.read_csv(io.StringIO(build(study).files["confirmation.csv"]), index_col=["arm", "condition"])
    assert list(table) == ["score", "gain", "low", "high"] and len(table) == 12
    runs = study.evidence.measured.runs.query("phase == 'confirm'")
    scores = runs.pivot(index=["arm", "seed"], columns="condition")["accuracy"]
    scores = scores.assign(mean=0.25 * scores["clean"] + 0.75 * scores["noisy"])
    for condition, level in {"mean": 0.95, "reverberant": 1 - 0.05 / 3}.items():
        recipe, baseline = (scores.loc[arm, condition] for arm in ("recipe", "baseline"))
        interval = stats.ttest_rel(sign * recipe, sign * baseline).confidence_interval(level)
        expected = [recipe.mean(), sign * (recipe - baseline).mean(), *interval]
        assert table.loc["recipe", condition].tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("planted", "words"),
    [
        ({}, "The search, of 4 runs, added to the gain."),
        ({"recipe": None}, "The search, of 4 runs, added nothing: it kept the default, which is the speech preset."),
        ({"recipe": 0.05}, "It is in searched.yaml."),
        ({"recipe": -0.1, "default": -0.05}, "Train without augmentation."),
        ({"recipe": -0.1, "default": -0.05, "has_base": True}, "Train with your base alone."),
        ({"recipe": (-0.05, 0.3, 0.2), "guards": {"clean": 0.01}}, "It broke a guard."),
        ({"groups": {"test": 2}, "group_word": "groups"}, "The test split has only 2 groups."),
        ({"on_folds": (0.1, 0.2)}, "on the test split and 4 validation folds"),
        ({"conditions": {"noisy": {"noise": "cafe", "snr_db": [0, 5]}}}, "your recorded noises at 0 to 5 dB SNR"),
    ],
)
def test_the_answer_says_what_the_search_added_and_what_the_scores_are_of(planted, words):
    assert words in text_of(tuned(**planted))


def test_words_tables_and_charts_are_of_the_advised_arm_and_not_of_the_loser():
    report = build(tuned(recipe=0.05))
    assert f"noise, level 1: {NOISE[0]}" in report.text and NOISE[1] not in report.text
    assert "gain of default" in report.text and "noise, level 1 (advised)" in report.files["report.md"]
    assert report.effects[["name", "level"]].values.tolist() == [["noise", 1]]


def test_only_a_search_flatters_its_pick():
    study = tuned(recipe=None, on_folds=(0.1, 0.1))
    unsearched = changed(study, runs=study.evidence.measured.runs.query("phase == 'confirm'"))
    assert ["flatters it a little" in build(each).files["report.md"] for each in (study, unsearched)] == [True, False]
    again = [changed(unsearched, confirms="digits", search_ended=ended) for ended in ("settled", "unneeded")]
    assert ["flatters it a little" in build(each).files["report.md"] for each in again] == [True, False]


def test_one_deciding_condition_has_one_row():
    assert "mean" not in build(tuned(weights={"noisy": 1})).text


@pytest.mark.parametrize("sign", [1, -1])
def test_the_costs_of_the_parts_are_those_of_the_search(sign):
    search, rows = Search(["shift", "noise"], runs=30, growing=["noise"], folds=2), []

    def run(arm, seed, phase, levels, merit, fold=None):
        return rows_of(
            arm, seed, phase, {"clean": sign * merit}, fold, **{f"level.{k}": at for k, at in levels.items()}
        )

    random = np.random.default_rng(0)
    while trials := search.ask():
        merits = [
            0.1 * t.levels["noise"] - 0.03 * (t.levels["shift"] - 2) ** 2 + random.normal(0, 0.01) for t in trials
        ]
        search.tell(trials, merits)
        for trial, merit in zip(trials, merits, strict=True):
            rows += run(str(trial.levels), trial.seed, "search", trial.levels, merit, trial.seed % 2)
    ladders = {"shift": Rungs("abc", 3), "noise": Rungs("abcd", 3)}
    study = tuned(runs=pd.DataFrame(rows), weights={"clean": 1}, criteria=Criteria(sign > 0), ladders=ladders, folds=2)
    found = study.found.ladders.parts(search.best).set_index("name")
    assert len(found) == 2
    for part in search.removal_costs():
        assert found.loc[part.name, ["cost", "low", "high"]].tolist() == pytest.approx([part.cost, part.low, part.high])


def test_an_easy_fold_does_not_make_its_runs_the_best():
    search = tuned(sigma=0).evidence.measured.runs.query("phase == 'search'").assign(fold=0)
    runs = pd.concat([search, search.assign(seed=1, fold=1, accuracy=search["accuracy"] + 0.2)])
    scores = tuned(runs=runs, folds=2).found.ladders.levelled_scores()
    assert scores[:4] == pytest.approx(scores[4:])
    assert np.diff(scores[:4]) == pytest.approx([0.03] * 3)


def test_other_models_stand_beside_the_answer_also_when_they_contradict_it():
    other = tuned(recipe=-0.05, confirms="digits", changes="model=large", sigma=0.0001)
    report = build(tuned(relatives=[other]))
    assert "model=large: it hurts. Its gain in mean accuracy is −5.0 points" in report.text
    assert "| as tuned (this report) |" in report.files["report.md"]


def test_there_is_no_recipe_before_the_search_has_ended():
    study = tuned()
    report = build(changed(study, runs=study.evidence.measured.runs.head(12), finalists={}, finished=False))
    assert (report.recipe, report.gain, len(report.effects), len(report.confirmation)) == (None, "", 0, 0)


def test_its_table_of_runs_gives_its_decision_again(tmp_path):
    first = write(tuned(recipe=0.05, on_folds=(0.1, 0.05), guards={"clean": 0.01}), tmp_path)
    again = build(study_from_table(tmp_path / "runs.csv", "accuracy"))
    assert again.recipe == first.recipe == "default"
    pd.testing.assert_frame_equal(again.confirmation, first.confirmation)


def test_a_users_text_stays_text_and_this_machines_folders_stay_out(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = "=<b>[a](b)_&\x1b"
    study = tuned(name=name, failing=[("noise:level1", 0)], warnings=[name], recipe_path=f"{tmp_path}/r.yaml")
    runs = study.evidence.measured.runs.replace({"condition": {"reverberant": name}})
    report = build(changed(study, runs=runs, weights={name: 1}, ladders={"noise": Rungs(["from /srv/me/hum"] * 3, 3)}))
    assert "<b>" not in report.files["report.html"] + report.files["gains.svg"] + report.latex
    assert "[a](b)" not in report.files["report.md"] and "\x1b" not in report.text
    assert all(f"'{name}" in report.files[f"{table}.csv"] for table in ("runs", "confirmation"))
    assert not any(folder in text for text in [report.text, *report.files.values()] for folder in ("/srv", "/tmp"))
