import html
import math
import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest

from ablate import designs, report

TWO = {"clean": {"speed": 0.06, "pitch": -0.07}}


@pytest.fixture
def text(tmp_path):
    """Writes a study's report, and gives the words of its page."""

    def words(study, **changes):
        report.write(replace(study, **changes), tmp_path)
        return " ".join(html.unescape(re.sub("<[^>]*>", "", (tmp_path / "report.html").read_text())).split())

    return words


def shifted(table, rows, by, column="score"):
    return table.assign(**{column: table[column] + by * table.eval(rows)})


def test_the_terminal_says_what_helps_what_hurts_and_what_to_use(study, tmp_path):
    summary = report.write(study, tmp_path)
    assert re.search(r"^- Helps: speed \(\+6\.\d\) and specaug .*\n- Hurts: pitch \(−7\.\d\) and", summary.text, re.M)
    assert "How pairs work together (exploratory):" in summary.text
    assert f"Use {study.conclusion.recipe}." in summary.text
    assert summary.text.endswith("\n    ablate train data=fsdd reverb=usual specaug=usual speed=usual")
    assert re.fullmatch(r"accuracy \+\d+\.\d points \(.*\), helps", summary.gain)


def test_the_tables_hold_each_run_and_each_condition(study, tmp_path):
    report.write(study, tmp_path)
    effects = pd.read_csv(tmp_path / "effects.csv").set_index(["arm", "condition"])["verdict"]
    assert (effects["noise", "clean"], effects["noise", "noisy"]) == ("hurts", "helps")
    assert len(pd.read_csv(tmp_path / "interactions.csv")) == 2 * 5
    assert pd.read_csv(tmp_path / "runs.csv")["accuracy"].tolist() == pytest.approx(study.runs["accuracy"].tolist())


def test_markdown_has_its_plots_beside_it_and_none_of_an_earlier_study(study, simulate, tmp_path):
    for one, plots in (
        (study, {"effects", "pairs", "path", "curves"}),
        (simulate(designs.Singles(), TWO), {"effects", "curves"}),
    ):
        report.write(one, tmp_path)
        assert set(re.findall(r"\((\w+)\.svg\)", (tmp_path / "report.md").read_text())) == plots
        assert {path.stem for path in tmp_path.glob("*.svg")} == plots


def test_the_recipe_comes_as_a_command_and_as_python(study, text):
    assert "here: ablate train data=fsdd reverb=usual specaug=usual speed=usual " in text(study)
    assert "Of its parts, reverb did not earn the verdict helps" in text(study)
    assert 'Compose.load("results/digits/recipe.yaml") features = recipe(clip, sample_rate=8000)' in text(study)


def on_test(study, by, condition="clean"):
    """The study with its recipe's test scores moved."""
    rows = f"phase == 'confirm' and arm != 'baseline' and condition == '{condition}'"
    return replace(study, runs=shifted(study.runs, rows, by, "accuracy"))


def flat(text):
    return " ".join(text.split())


@pytest.mark.parametrize(
    ("gain", "advice", "handed_out"),
    [
        (0.005, "is the best guess, but its gain is not confirmed", True),
        (-0.002, "won the search, but did not gain on the test split", False),
        (-0.1, "won the search, but hurt on the test split", False),
    ],
)
def test_a_recipe_that_does_not_gain_on_the_test_split_is_not_handed_out(study, gain, advice, handed_out):
    built = report.build(on_test(study, gain - report.build(study).confirmation["gain"][0]))
    assert advice in flat(built.text) and "Use " not in built.text
    assert (built.recipe != "baseline", "Keep the baseline" not in built.text) == (handed_out, handed_out)
    assert all(("Compose.load" in text) == handed_out for text in (built.text, built.files["report.html"]))


def test_every_form_gives_what_the_recipe_costs_in_each_condition(study):
    built = report.build(on_test(replace(study, examples={}), -0.03, "noisy"))
    cost = -100 * built.confirmation["gain"][1]
    for text in (built.text, built.files["report.md"], built.files["report.html"], built.notebook_html()):
        assert f"It costs {cost:.1f} points in the noisy condition." in flat(text)
        assert f"−{cost:.1f}" in text and "Compose.load(" in text


def test_a_gain_that_validation_does_not_bear_out_is_only_a_guess(simulate):
    study = simulate(designs.Singles(), {"clean": {"shift": 0.02}}, sigma=0.03, groups={"test": 1})
    built = report.build(on_test(study, 0.2))
    assert built.effects["verdict"].tolist() == ["unclear"] and built.recipe == "shift"
    assert "shift is the best guess: it gained on the one test speaker, but not clearly on" in flat(built.text)
    assert "Use shift" not in built.text and built.gain.endswith("on the test split only")


def test_a_users_trainer_gives_no_curves_or_classes_and_is_offered_no_longer_run(study, text):
    page = text(study, curves=study.curves[:0], per_class=study.per_class[:0], examples={})
    assert "Helps: speed" in page
    assert not re.search("Learning curves|Classes|longer.arms", page)


def test_the_confirmation_is_widened_by_the_choice_of_examples(study, tmp_path):
    def low(one):
        return float(re.search(r"\((\S+) to", report.write(one, tmp_path).gain)[1])

    assert low(study) < low(replace(study, examples={})) - 1


def test_a_gain_that_depends_on_the_speakers_is_flagged_beside_the_answer(study, tmp_path):
    answer = " ".join(report.write(study, tmp_path).text.split())
    assert "on these speakers: the test split has only 1," in answer
    assert "disagree" not in answer
    assert re.search(
        r"Count only on the 10\.\d points that it gained on", flat(report.build(on_test(study, 0.12)).text)
    )
    assert "Count on the smaller" in flat(report.build(on_test(replace(study, examples={}), -0.06)).text)


def test_a_recipe_that_mixes_is_shown_on_a_batch(study, text):
    assert "recipe(clip, sample_rate=8000)" in text(study)
    assert "recipe(batch)" in text(study, parameters={"speed": {"_target_": "ablate.augment.Mixup"}})


def test_the_baseline_is_kept_when_nothing_helps(simulate, text):
    assert "Keep the baseline. Nothing that was tried beat" in text(simulate(planted={"clean": {"pitch": -0.07}}))


def test_a_perfect_baseline_is_promised_no_gain_from_more_seeds(simulate, text):
    study = simulate(planted={"clean": {"pitch": -0.07}})
    page = text(study, runs=study.runs.assign(accuracy=study.runs["accuracy"].mask(study.runs["arm"] == "baseline", 1)))
    assert "Keep the baseline. Its accuracy on clean is already 100.0%" in page
    assert "More seeds could still" not in page


def test_a_baseline_at_chance_replaces_the_verdicts(study, text, tmp_path):
    page = text(study, trivial_score=0.748)
    assert "No verdicts: the baseline does not beat a constant guess" in page
    assert not re.search("Helps:|Hurts:|Use |Compose", page)
    assert report.write(replace(study, trivial_score=0.748), tmp_path).recipe is None
    for table in ("effects.csv", "interactions.csv"):
        assert set(pd.read_csv(tmp_path / table)["verdict"]) == {"unclear"}


@pytest.mark.parametrize(
    ("change", "caution"),
    [
        ({"synthetic": True}, "The data is synthetic"),
        ({"finished": False}, "The study is unfinished"),
        ({"recipes_tested": 3}, "3 recipes have been tried on this test split"),
        ({"changed": {"gain": 0.0}}, "gain never changed the model's input"),
        ({"changed": {"gain": 0.04}}, "gain seldom changed the model's input"),
        ({"warnings": ["less data inflates gains"]}, "Warning: less data inflates gains"),
        ({"examples": {}}, "There are no per-example scores"),
    ],
)
def test_a_caution_appears_only_when_it_applies(study, text, change, caution):
    assert caution in text(study, **change)
    assert caution not in text(study)


def test_the_standing_cautions_say_what_to_run_next(study, text):
    page = text(study)
    assert "The model is ablate.tasks.ConvEncoder. A verdict on a small model may not carry over" in page
    assert "That undersells noise and reverb" in page and "target=noisy" in page
    assert "Helps in one of clean and noisy, and hurts in the other: noise (" in page
    assert "These pairs are exploratory" in page
    assert "Gains are on the points scale" in page
    assert "ablate study data=fsdd design=factorial" in page
    assert re.search(r"about \d+ for gain.* ablate study data=fsdd seeds=\d\d ", page)


def test_an_arm_that_was_still_improving_is_flagged_with_a_longer_run(study, text):
    assert "Still improving" not in text(study)
    page = text(study, curves=shifted(study.curves, "arm == 'pitch' and epoch == 8", 0.03))
    assert "Still improving when training stopped. The score of pitch rose" in page
    assert f"'longer.arms=[{study.conclusion.recipe},noise,pitch]'" in page


def test_longer_training_says_whether_a_verdict_holds(simulate, text):
    study = simulate(designs.Singles(), TWO, question={"longer": ("pitch",)})
    assert re.search(r"verdict holds pitch.*hurts.*hurts.{,20}yes", text(study))
    page = text(study, runs=shifted(study.runs, "phase == 'budget' and arm == 'pitch'", 0.15, "accuracy"))
    assert re.search(r"verdict holds pitch.*hurts.*helps.{,20}no", page)


def test_a_verdict_that_may_depend_on_the_epochs_is_flagged_beside_the_answer(simulate, study, tmp_path):
    def answer(one, **changes):
        return " ".join(report.write(replace(one, **changes), tmp_path).text.split())

    rising = "arm == 'pitch' and epoch == 8"
    assert "levelled off" not in answer(study)
    assert "stopped before pitch had levelled off" in answer(study, curves=shifted(study.curves, rising, 0.03))
    tried = simulate(designs.Singles(), TWO, question={"longer": ("pitch",)})
    assert not re.search("another verdict|levelled off", answer(tried, curves=shifted(tried.curves, rising, 0.03)))
    flipped = answer(tried, runs=shifted(tried.runs, "phase == 'budget' and arm == 'pitch'", 0.15, "accuracy"))
    assert re.search(r"Longer training gave another verdict: pitch goes from hurts \S+ to helps", flipped)


def test_a_class_that_pays_for_an_overall_gain_is_named(study, text):
    assert "hurts a class" not in text(study)
    page = text(study, per_class=shifted(study.per_class, "arm == 'speed' and label == 'stop'", -0.2))
    assert "speed gains overall and hurts a class: stop (" in page


def test_failed_and_missing_runs_are_listed(simulate, text):
    study = simulate(designs.Singles(), TWO, failing=[("pitch", 1), ("pitch", 2)])
    study.runs.loc[study.runs.eval("arm == 'pitch' and seed == 2"), ["status", "error"]] = "missing", ""
    page = text(study)
    assert "1 failed run and 1 missing run, of pitch" in page
    assert "pitch1searchfailedFloatingPointError: diverged pitch2searchmissing" in page


def test_a_study_that_has_barely_begun_gets_a_report(study, text):
    runs = study.runs.query("phase == 'search' and not arm.str.contains('[+]')").copy()
    runs.loc[runs.eval("arm != 'speed' or seed > 0"), ["status", "accuracy"]] = "missing", math.nan
    done = runs.query("status == 'finished' and condition == 'clean'").rename(columns={"accuracy": "score"})
    conclusion = designs.Forward().conclude(designs.Question(tuple(study.parameters)), done)
    kept = {name: getattr(study, name).query("arm == 'speed' and seed == 0") for name in ("curves", "per_class")}
    page = text(study, runs=runs, conclusion=conclusion, finished=False, examples={}, **kept)
    assert "No recipe yet" in page
    assert not re.search(r"\b(nan|inf)\b", page)


def test_one_seed_says_why_nothing_is_clear(simulate, text):
    assert "No interval where one seed cannot show" in text(simulate(planted=TWO, question={"seeds": 1}))


@pytest.mark.parametrize(
    ("design", "meaning"),
    [(designs.Factorial(), "not over the baseline"), (designs.LeaveOneOut(), "over the recipe without that part")],
)
def test_a_design_says_what_its_gains_are(simulate, text, design, meaning):
    assert meaning in text(simulate(design, TWO))


def test_the_ratio_scale_is_named_and_shown_in_percent(simulate, text):
    page = text(simulate(planted=TWO, sigma=0.0001, question={"scale": "ratio"}))
    assert "in % relative, over the baseline: Helps: speed (+8.0)" in page
    assert "Gains are on the ratio scale" in page


def test_strengths_are_drawn_in_rising_order(simulate, tmp_path):
    doses = {f"noise:snr_db={dose}": {"p": 1, "snr_db": dose} for dose in (10, 5, 20)}
    report.write(simulate(designs.Strength(), {"clean": dict.fromkeys(doses, 0.02)}, parameters=doses), tmp_path)
    labels = [node.text for node in ElementTree.parse(tmp_path / "strength.svg").findall(".//{*}text")]
    assert labels[-4:] == ["5", "10", "20", "snr_db"]


def test_no_file_names_a_folder_of_this_machine(simulate, tmp_path):
    study = simulate(planted=TWO, failing=[("pitch", 1)])
    study = replace(
        study,
        command=f"ablate study data.path={Path.cwd()}/clips 'base={Path.home()}/base.yaml'",
        settings={"data.path": "/mnt/secret/clips"},
        parameters={"speed": {"source": ["/mnt/secret/noise"]}},
        warnings=["cannot read /mnt/secret/a.wav"],
        runs=study.runs.assign(error="OSError: '/mnt/secret/b.wav'"),
    )
    report.write(study, tmp_path)
    assert not [path.name for path in tmp_path.iterdir() if re.search(f"secret|{Path.cwd()}/", path.read_text())]
    assert "data.path=clips 'base=~/base.yaml'" in (tmp_path / "report.md").read_text()


def test_names_stay_text_in_markdown_plots_and_spreadsheets(simulate, tmp_path):
    name = "=<b>*a*|[b](c)\x1b"
    summary = report.write(simulate(designs.Singles(), {"clean": {name: 0.06}}, command="ablate '```'"), tmp_path)
    markdown = (tmp_path / "report.md").read_text()
    assert r"| =\<b\>\*a\*\|\[b\](c)" in markdown
    assert "````sh\nablate '```'\n````" in markdown
    assert name[:-1] in "".join(ElementTree.parse(tmp_path / "effects.svg").getroot().itertext())
    assert pd.read_csv(tmp_path / "effects.csv")["arm"].tolist() == [f"'{name}"]
    assert "\x1b" not in summary.text
