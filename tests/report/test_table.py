import pandas as pd
import pytest

from ablate import designs, report
from ablate.analysis.table import scores_of
from ablate.errors import InputError
from tests.simulated import simulate

PLAIN = "arm,seed,wer\nbaseline,0,25.5\nbaseline,1,25.7\nnoise,0,21.1\nnoise,1,21.3\n"


@pytest.fixture
def read(tmp_path):
    def study(text, metric="wer", **options):
        (tmp_path / "scores.csv").write_text(text)
        return report.study_from_table(tmp_path / "scores.csv", metric, False, **options)

    return study


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (PLAIN, {}),
        ("My runs\n\n" + PLAIN.replace(",", ";").replace(".", ",") + ";;\n", {}),
        (PLAIN.upper().replace("NOISE,0", "noise,0.0"), {"metric": "WER"}),
        (PLAIN.replace("baseline", "None"), {"baseline": "none"}),
        (PLAIN.replace("wer", "error"), {"metric": "error"}),
        (PLAIN + "noise,2,\n", {}),
        (PLAIN + "noise,2,NA\nbaseline,2,#N/A\n", {}),
        (PLAIN + "Total,2,93.6\nMean:,,23.4\nnoise,avg,21.2\n", {}),
        (PLAIN + "Gesamt,2,1\n", {}),
        (PLAIN.replace("noise,1", "\N{FULLWIDTH LATIN SMALL LETTER N}oise,1"), {}),
    ],
)
def test_a_table_gives_the_same_verdict_however_it_was_saved(read, tmp_path, text, options):
    summary = report.write(read(text, **options), tmp_path / "out")
    assert "Helps: noise (+4.4)" in summary.text
    assert "noise looks best, but is not confirmed" in summary.text


@pytest.mark.parametrize(
    ("design", "question"),
    [(designs.Forward(), {"seeds": "auto"}), (designs.Factorial(), {}), (designs.Pairs(), {"folds": 3})],
)
def test_a_reports_own_runs_give_its_tables_again(tmp_path, design, question):
    report.write(simulate(design, failing=[("gain", 0)], question=question), tmp_path)
    report.write(report.study_from_table(tmp_path / "runs.csv", "accuracy", True), tmp_path / "again")
    for table in ("effects.csv", "interactions.csv"):
        pd.testing.assert_frame_equal(pd.read_csv(tmp_path / table), pd.read_csv(tmp_path / "again" / table))


def test_a_reports_own_runs_remember_what_it_asked(tmp_path):
    study = simulate(
        question={"higher_is_better": False, "margin": 0.02, "level": 0.9}, doubts={"leak": "a.wav"}, at_chance=True
    )
    report.write(study, tmp_path)
    again = report.study_from_table(tmp_path / "runs.csv", "accuracy")
    assert (again.found.criteria, again.evidence.chance) == (study.found.criteria, study.evidence.chance)
    assert (again.decision.reason, [each.kind for each in again.decision.cautions]) == (
        "chance",
        ["leak", "no examples"],
    )
    with pytest.raises(InputError, match="lower accuracy is better"):
        report.study_from_table(tmp_path / "runs.csv", "accuracy", True)


@pytest.mark.parametrize("metric", ["per_class_accuracy", "ser_uar", "brier_score", "score"])
def test_the_direction_of_an_unusual_metric_is_not_guessed(tmp_path, metric):
    (tmp_path / "scores.csv").write_text(PLAIN.replace("wer", metric))
    with pytest.raises(InputError, match="--lower-is-better"):
        report.study_from_table(tmp_path / "scores.csv", metric)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PLAIN.replace("wer", "cer"), "no column 'wer'; it has arm, seed, cer"),
        (PLAIN.replace("baseline", "plain"), "give --baseline one of plain, noise"),
        (PLAIN.replace("noise,1", "Noise,0"), "noise with seed 0 appears more than once"),
        (PLAIN.replace("noise,1", "noise,"), "line 5: a run needs an arm, and a whole number"),
        (PLAIN.replace("21.3", "21.3%"), "line 2: wer '25.5' has no %"),
        (PLAIN.replace("21.3", "bad"), "line 5: wer must be a plain number"),
        ("arm,seed,wer,split\nbaseline,0,1,dev\nbaseline,1,2,test\n", "more than one split"),
        ("arm,seed,wer,condition\nbaseline,0,1,car\nbaseline,0,2,street\n", "--target one of car, street"),
        ("arm,seed,wer,condition\nbaseline,0,1,clean\na,0,2,clean\na,1,2,clean.\n", "line 4: no other arm has"),
        ("arm,seed,wer,condition\nbaseline,0,1,clean\nnoise,0,1,\n", "line 3: a run needs its condition"),
        ("arm,seed,wer,status\nbaseline,0,1,ok\n", "status must be 'finished'"),
        ("arm,seed,wer,phase\nbaseline,0,1,tuning\n", "the phase 'tuning'"),
    ],
)
def test_a_table_that_would_mislead_is_refused_with_the_cause(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_percentages_are_fractions_and_a_missing_score_is_a_failed_run(read):
    text = "arm;seed;wer\nbaseline;0;81,0%\nbaseline;1;80,5 %\nnoise;0;70%\nnoise;1;NA\n"
    runs = read(text).evidence.measured.runs
    assert (list(runs["wer"][:3]), runs["status"][3]) == ([0.81, 0.805, 0.7], "failed")
    frame = pd.DataFrame({"arm": "baseline", "seed": [0, 1], "wer": ["81.0%", "80.5%"]})
    assert scores_of(frame, "wer") == {"baseline": {0: 0.81, 1: 0.805}}


def test_another_question_is_not_answered_with_the_recipe_that_was_confirmed_for_the_first(study, tmp_path):
    report.write(study, tmp_path)
    built = report.build(report.study_from_table(tmp_path / "runs.csv", "accuracy", target="noisy"))
    assert "noise" in built.recipe and built.gain == "not confirmed" and built.confirmation.empty
    assert "Helps: noise (+" in built.text
    assert f"The runs on the test split are of {study.found.pick}," in built.text


def test_an_arm_of_one_run_is_never_advised(read):
    study = read(PLAIN.replace("noise,1,21.3", ""))
    assert study.decision.advised is None
    assert "An arm with one run is never advised: noise" in study.warnings[0]


def test_a_plus_that_joins_nothing_is_part_of_the_name(read):
    assert read(PLAIN.replace("noise", "specaug++")).decision.advised == "specaug++"
