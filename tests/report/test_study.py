"""What the report of a study says, and in which files."""

import html
import math
import re
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest

from ablate import designs, report
from ablate.analysis.cautions import Caution
from ablate.errors import OccupiedError
from ablate.report import cautions
from ablate.report.document import Sample
from tests.simulated import changed, recipe_of, shifted, simulate

TWO = {"clean": {"speed": 0.06, "pitch": -0.07}}


def flat(text):
    return " ".join(text.split())


def page_of(study, **changes):
    page = report.build(changed(study, **changes)).files["report.html"]
    return flat(html.unescape(re.sub("<[^>]*>", "", page)))


@pytest.fixture(scope="module")
def built(study):
    return report.build(study)


@pytest.fixture(scope="module")
def two():
    return simulate(designs.Singles(), TWO)


def test_the_terminal_ends_with_what_to_train_with_its_gain_what_to_avoid_and_the_code(built):
    answer = built.text[built.text.index("Train with ") :]
    row = built.confirmation.iloc[0]
    assert f"from {row.baseline:.1%} to {row.recipe:.1%}: a gain of {100 * row.gain:+.1f} points" in flat(answer)
    assert re.search(r"Avoid pitch \(−\S+ points\) and noise \(−\S+ points, though it helps on noisy\)", flat(answer))
    assert answer.endswith("features = recipe(clip, sample_rate=8000)") and len(answer.splitlines()) <= 10
    assert max(map(len, built.text.splitlines())) <= 100
    assert "In this store, the test split has been used once" in flat(built.text)


def test_the_files_hold_each_run_condition_and_plot_and_nothing_of_an_earlier_report(study, two, tmp_path):
    report.write(study, tmp_path)
    effects = pd.read_csv(tmp_path / "effects.csv").set_index(["arm", "condition"])["verdict"]
    assert (effects["noise", "clean"], effects["noise", "noisy"]) == ("hurts", "helps")
    assert len(pd.read_csv(tmp_path / "interactions.csv")) == 2 * 5
    assert pd.read_csv(tmp_path / "runs.csv")["accuracy"].tolist() == pytest.approx(
        study.evidence.measured.runs["accuracy"].tolist()
    )
    assert {path.stem for path in tmp_path.glob("*.svg")} == {"effects", "path", "curves"}
    report.write(two, tmp_path)
    assert set(re.findall(r"\((\w+)\.svg\)", (tmp_path / "report.md").read_text())) == {"effects", "curves"}
    assert not (tmp_path / "path.svg").exists()
    (tmp_path / "report.md").write_text("my notes")
    with pytest.raises(OccupiedError):
        report.write(two, tmp_path)


def test_every_form_gives_what_the_recipe_costs_in_each_condition(study):
    built = report.build(shifted(study, "phase == 'confirm' and arm != 'baseline' and condition == 'noisy'", -0.05))
    cost = -100 * built.confirmation["gain"][1]
    for text in (built.text, built.files["report.md"], built.files["report.html"], built.notebook_html()):
        assert f"It costs {cost:.1f} points in the noisy condition." in flat(text)


def test_only_an_advised_recipe_comes_with_code_and_that_says_what_it_needs(two):
    assert "Compose" not in page_of(shifted(two, "phase == 'confirm' and arm == 'speed'", -0.1))
    at_chance = page_of(two, chance={"valid": 0.82, "test": 0.82})
    assert "learned nothing" in at_chance and "guessing scores 82.0%" in at_chance
    assert not re.search("Helps:|Hurts:|Avoid|Compose", at_chance)
    recipe = recipe_of("Mixup", "Noise")
    recipe["transforms"][1]["source"] = "cafe"
    page = page_of(two, recipes={"speed": recipe})
    assert "recipe(batch)" in page and "It needs your recordings for noise" in page


def test_no_gain_on_the_target_says_that_it_is_still_open_and_what_helps_elsewhere():
    study = simulate(designs.Singles(), {"clean": {"shift": 0.06, "noise": 0}, "noisy": {"noise": 0.2}}, sigma=0.02)
    study = shifted(study, "phase == 'confirm' and arm == 'shift'", -study.decision.gain.gain)
    answer = flat(report.build(study).text).partition("Train without augmentation.")[2]
    assert "could still show a gain" in answer and re.search(r"gains from noise .* use target=noisy", answer)


@pytest.mark.parametrize(("alone", "is_named"), [(0.1, False), (0.3, True)])
def test_a_part_is_named_for_another_condition_only_if_it_beats_the_recipe_there(alone, is_named):
    planted = {"clean": {"noise": 0.06, "reverb": 0}, "noisy": {"noise": 0.2, "reverb": alone}}
    assert ("gains from reverb" in flat(report.build(simulate(designs.Singles(), planted)).text)) == is_named


def test_a_factorial_names_together_the_parts_that_pass_the_margin_only_together():
    planted = {"clean": {"noise": 0.05, "gain": 0.007, "speed": 0.006}}
    study = simulate(designs.Factorial(), planted, sigma=0.0001, question={"margin": 0.01})
    assert "more than the margin: noise, then gain and speed together." in page_of(study)


def test_every_doubt_has_words(two):
    for kind in cautions.DOUBTS:
        note = cautions.in_words(two, Caution(kind, {"detail": "it"}))
        assert note.lead and note.text and "{detail}" not in note.lead + note.text


def test_hints_say_what_to_run_next(study):
    page = page_of(study)
    assert "That undersells noise and reverb" in page and "target=noisy" in page
    assert "Helps in one of clean and noisy, and hurts in the other: noise (" in page
    assert "ablate study data=fsdd design=factorial" in page
    assert "Still improving" not in page and "hurts a class" not in page
    rising = shifted(study, "arm == 'pitch' and epoch == 8", 0.03, "curves")
    page = page_of(shifted(rising, "arm != 'baseline' and label == 'stop'", -0.2, "per_class"))
    assert f"'longer.arms=[{study.found.pick},noise,pitch]'" in page and "hurts a class: stop (" in page


def test_a_users_trainer_gives_no_curves_or_classes_and_is_offered_no_longer_run(two):
    page = page_of(two, curves=pd.DataFrame(), per_class=pd.DataFrame())
    assert "Helps: speed" in page and not re.search("Learning curves|Classes|longer.arms", page)


def test_a_study_from_python_is_offered_no_shell_command(study):
    call = "ablate.study(model=Mine)"
    built = report.build(changed(study, command=call, study_command="", train_commands={}))
    page = built.files["report.md"]
    assert not re.search(r"```sh|ablate (study|train|ui)|--(target|scale)|:\n\n\*\*", page + built.text)
    for words in (f"```python\n{call}", 'target="noisy"', "on validation", "Compose.load(", '{"longer.arms": '):
        assert words in page


def test_longer_training_says_whether_a_verdict_holds():
    study = simulate(designs.Singles(), TWO, question={"longer": ("pitch",)})
    assert re.search(r"verdict holds pitch.*hurts.*hurts.{,20}yes", page_of(study))
    page = page_of(shifted(study, "phase == 'budget' and arm == 'pitch'", 0.15))
    assert re.search(r"verdict holds pitch.*hurts.*helps.{,20}no", page) and "pitch goes from hurts" in page


def test_failed_and_missing_runs_are_listed_and_a_study_that_has_barely_begun_gets_a_report():
    study = simulate(designs.Singles(), TWO, failing=[("pitch", 1)])
    runs = study.evidence.measured.runs.query("phase == 'search'").copy()
    runs.loc[runs.eval("status == 'finished' and (arm != 'speed' or seed > 0)"), ["status", "accuracy"]] = (
        "missing",
        math.nan,
    )
    page = page_of(study, runs=runs, finalists={}, finished=False, curves=pd.DataFrame(), per_class=pd.DataFrame())
    assert (
        "No recipe yet" in page and "1 failed run and 13 missing runs" in page and "pitch1searchfailedOSError" in page
    )
    assert not re.search(r"\b(nan|inf)\b", page)


@pytest.mark.parametrize(
    ("design", "question", "words"),
    [
        (designs.Singles(), {"seeds": 1}, "No interval where one seed cannot show"),
        (designs.Singles(), {"scale": "ratio"}, "in % relative, over the baseline: Helps: speed (+8.0)"),
        (designs.Singles(), {"folds": 4}, "across 4 validation folds"),
        (designs.Factorial(), {}, "not over the baseline"),
        (designs.LeaveOneOut(), {}, "over the recipe without that part"),
    ],
)
def test_it_says_what_its_gains_are(design, question, words):
    assert words in page_of(simulate(design, TWO, sigma=0.0001, question=question))


def test_a_factorial_gives_one_figure_for_a_gain_and_sets_classes_against_the_baseline_that_it_shows():
    study = simulate(designs.Factorial(), TWO)
    page = report.build(shifted(study, "arm == 'pitch+speed'", 0.04)).files["report.md"]
    assert "| best arm |" not in page and "| picked |" in page
    lucky = shifted(simulate(designs.Factorial(), TWO), "arm == 'speed' and phase == 'confirm'", 0.1)
    assert lucky.decision.cautions[0].facts["valid"] == lucky.found.ranked[0].gain
    [row] = re.findall(r"^\| yes \| (\S+)% \| . (\S+) \|$", page, re.M)
    assert float(row[0]) + float(row[1]) == pytest.approx(100 * study.found.confirmation.score("speed"), abs=0.11)


def test_an_interval_that_tells_nothing_is_not_printed():
    text = report.build(
        simulate(designs.Singles(), {"clean": {"a": 0.2}}, sigma=0.25, question={"seeds": 2}, chance={})
    ).text
    assert "too wide to tell" in text


def test_strengths_are_drawn_in_rising_order():
    doses = {f"noise:snr_db={dose}": {"p": 1, "snr_db": dose} for dose in (10, 5, 20)}
    built = report.build(simulate(designs.Strength(), {"clean": dict.fromkeys(doses, 0.02)}, parameters=doses))
    labels = [node.text for node in ElementTree.fromstring(built.files["strength.svg"]).findall(".//{*}text")]
    assert labels[-4:] == ["5", "10", "20", "snr_db"]


def test_latex_has_scores_and_gains_and_keeps_names_as_text():
    study = simulate(designs.Singles(), {"clean": {"a_b&50%\\é音": 0.06, "pitch": -0.07}})
    latex, scores = report.build(study).to_latex(), 100 * pd.Series(study.found.measured.scores()["pitch"])
    assert rf"pitch & {scores.mean():.1f} $\pm$ {scores.std():.1f} & 5 \\" in latex
    assert re.search(r"clean & pitch & \$-\$\d\.\d & \$-\$\d\.\d to \$-\$\d\.\d & hurts \\\\", latex)
    assert r"clean & a\_b\&50\%\textbackslash{}é(U+97F3) & +" in latex
    assert latex.replace("é", "").isascii()


def test_a_notebook_gets_the_page_inside_a_frame_and_audio_only_on_request(two, built):
    [page] = re.fullmatch(r'<iframe [^<>]*srcdoc="([^"<>]*)"></iframe>', built.notebook_html()).groups()
    assert "<h1>digits</h1>" in html.unescape(page) and "data:audio" not in page
    page = report.build(changed(two, samples=[Sample("<a>.wav", "", b"before", b"after")])).files["report.html"]
    assert page.count('src="data:audio/wav;base64,') == 2 and "&lt;a&gt;.wav" in page


def test_no_file_names_a_folder_of_this_machine():
    study = simulate(
        planted=TWO,
        failing=[("pitch", 1)],
        command=f"ablate study data.path={Path.cwd()}/clips 'base={Path.home()}/base.yaml'",
        settings={"data.path": "/srv/me/clips"},
        parameters={"speed": {"source": ["/srv/me/noise"]}},
        in_words={"speed": "noise from /srv/me/noise"},
        conditions={"clean": {"path": "/srv/me/field"}},
        warnings=["cannot read /srv/me/a.wav"],
        doubts={"leak": "/srv/me/a.wav is in two splits"},
    )
    files = report.build(study).files
    assert not [name for name, text in files.items() if re.search(f"/srv|{Path.cwd()}/", text)]
    assert "data.path=clips 'base=~/base.yaml'" in files["report.md"]


def test_a_long_list_in_the_settings_is_counted(two):
    page = page_of(two, settings={"rooms": [f"{number}.wav" for number in range(148)], "strides": [2, 2, 2, 1]})
    assert '["0.wav", "1.wav"] and 146 more' in page and "[2, 2, 2, 1]" in page


def test_names_stay_text_in_markdown_plots_and_spreadsheets(tmp_path):
    name = "=<b>*a*|[b](c)\x1b"
    summary = report.write(simulate(designs.Singles(), {"clean": {name: 0.06}}, command="ablate '```'"), tmp_path)
    markdown = (tmp_path / "report.md").read_text()
    assert r"| =\<b\>\*a\*\|\[b\](c)" in markdown
    assert "````sh\nablate '```'\n````" in markdown
    assert name[:-1] in "".join(ElementTree.parse(tmp_path / "effects.svg").getroot().itertext())
    assert pd.read_csv(tmp_path / "effects.csv")["arm"].tolist() == [f"'{name}"]
    assert "\x1b" not in summary.text
