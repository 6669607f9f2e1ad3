"""`trainer.command`: a user's script in `train`, `study`, `tune` and `confirm`."""

import shlex
import sys
from pathlib import Path

import pytest

import ablate as api
from ablate.augment import Compose
from ablate.directions import usual_direction
from ablate.files import work_folder
from ablate.tracking import Store, database

EXAMPLES = Path(__file__).parents[2] / "examples"
PYTHON = shlex.quote(sys.executable)
COMMAND = f"trainer.command={PYTHON} -S train.py {{recipe}} {{seed}} {{split}}"
# It reads the recipe as text, since importing torch would take a hundred times as long as all the rest.
SCRIPT = """
import os, sys
from effects import GAIN
recipe, seed, split = open(sys.argv[1]).read(), int(sys.argv[2]), (sys.argv[3:] or ["its own"])[0]
for name in ("noise", "gain"):
    open(os.path.join(os.environ["ABLATE_APPLIED"], name.encode().hex()), "w").close()
open("diary", "a").write(split + "\\n")
noise, luck = "Noise" in recipe, (seed * 7 + len(recipe)) % 5 / 1000
print("epoch 1")
print(str(SCORES).replace("'", '"'))
"""
SCORES = "{'quiet': {'wer': 0.1 + 0.05 * noise + luck}, 'street': {'wer': 0.4 - GAIN * noise + luck}}"


@pytest.fixture
def write(working_folder):
    def write(scores=SCORES):
        Path("train.py").write_text(SCRIPT.replace("SCORES", scores))
        Path("effects.py").write_text("GAIN = 0.2")

    write()
    return write


def trained():
    """The split of each run since the last call."""
    diary = Path("diary")
    splits = diary.read_text().splitlines() if diary.exists() else []
    diary.write_text("")
    return splits


def cautions(result):
    return [caution.kind for caution in result.reports[""].decision.cautions]


def test_a_new_store_is_made_while_the_first_run_trains(write, monkeypatch):
    Path("mlflow.db").unlink()
    create, begun = database.create, []

    def create_later(*arguments):
        begun.append(len(list(work_folder("jobs").rglob("*.started"))) or len(trained()))
        create(*arguments)

    monkeypatch.setattr(database, "create", create_later)
    result = api.study(COMMAND, "noise=white", "seeds=2", "metric=wer", "target=street")
    assert begun == [1]
    assert len(Store().runs(result.name)) == 8


def test_no_run_starts_where_no_store_can_be_made(write, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///train.py/mlflow.db")
    with pytest.raises(OSError):
        api.study(COMMAND, "noise=white", "seeds=2")
    assert not trained()


def test_a_study_reads_the_scripts_conditions_and_confirms_on_its_test_split(write):
    result = api.study(COMMAND, "data=none", "noise=white", "seeds=2", "target=street")
    assert result.effects.set_index("condition").verdict.to_dict() == {"street": "helps", "quiet": "hurts"}
    assert trained() == ["valid"] * 4 + ["test"] * 4
    assert "Train with noise." in result.answer
    assert cautions(result) == []
    assert [step.name for step in Compose.load("results/train/recipe.yaml").transforms] == ["noise"]
    assert Store().read(result.records[0], "stdout.txt").startswith(b"epoch 1\n{")
    assert "train.epochs" not in Path("results/train/report.md").read_text()
    assert api.load("train").answer == result.answer


def test_only_what_decides_the_scores_trains_again(write):
    def again(*words, command=COMMAND):
        api.train(f"{command} --config=a.cfg --log made.log --data data/", *words)
        return bool(trained())

    Path("data").mkdir()
    for file in ("a.cfg", "data/labels.txt"):
        Path(file).write_text("1")
    with Path("train.py").open("a") as script:
        script.write("[open(log, 'a').write('more') for log in ('made.log', 'data/made.log')]")
    assert again()
    assert not again("trainer.timeout=2h", "trainer.higher_is_better=[wer]")
    Path("effects.py").write_text("GAIN = 0.2  # a comment")
    assert not again()
    for file in ("effects.py", "train.py", "a.cfg", "data/labels.txt"):
        Path(file).write_text(Path(file).read_text() + "\nx = 1")
        assert again(), file


def test_without_split_nothing_is_called_confirmed(write):
    command = COMMAND.removesuffix(" {split}")
    study = api.study(command, "noise=white", "seeds=2", "target=street")
    tune = api.tune(command, "noise=white", "budget=4")
    for result in (study, tune):
        assert (result.reports[""].decision.reason, cautions(result)) == ("best guess", ["no split"])
        assert set(result.runs.split) == {"valid"}


def test_a_tune_keeps_a_guard_on_the_scripts_condition(write):
    result = api.tune(COMMAND, "noise=white", "budget=11", "seeds=2", "target=street", "guard.quiet=0.01")
    assert "noise" not in result.recipe.in_words()


def test_a_recipe_from_our_model_reaches_a_script_without_our_front_end(write):
    small = ["data.train_clips=20", "data.held_out_clips=10", "train.epochs=1", "hydra.launcher.n_jobs=1"]
    api.tune(small, "noise=white", "budget=4", "seeds=2", "target=noisy")
    result = api.confirm("demo-tune", COMMAND)
    assert [step.name for step in result.recipe.transforms] == ["noise"]
    assert set(result.runs.condition) == {"quiet", "street"}
    assert trained() == ["test"] * 4


@pytest.mark.parametrize(
    ("scores", "words", "alerts"),
    [
        ("{'wer': 0.3 + seed / 100}", ["specaug=mild"], ["same scores", "inert"]),
        ("{'f1': 0.3 + noise * luck}", ["noise=white", "margin=1"], ["same baseline", "large limit"]),
    ],
)
def test_scores_that_may_mislead_are_flagged_beside_the_answer(write, scores, words, alerts):
    write(scores)
    assert cautions(api.study(COMMAND, "seeds=2", *words)) == alerts


def test_a_condition_that_a_run_leaves_out_is_no_failure(write):
    write("{'quiet': {'wer': 0.3 - noise / 9 + luck}, **({'street': {'wer': 0.5 + luck}} if seed % 2 else {})}")
    result = api.study(COMMAND, "seeds=2", "noise=white")
    assert (result.failed, cautions(result)) == ([], ["unscored"])


def test_an_unusual_metrics_direction_is_asked_for_at_the_first_run_and_a_correction_trains_nothing(write):
    write("{'far_field_accuracy': 30 - 10 * noise + luck}")
    words = [COMMAND, "noise=white", "seeds=2"]
    with pytest.raises(api.AblateError, match="is a higher far_field_accuracy better"):
        api.study(words)
    assert len(trained()) == 1
    assert list(api.study(words, "trainer.lower_is_better=[far_field_accuracy]").effects.verdict) == ["helps"]
    assert trained() == ["valid"] * 3 + ["test"] * 4
    assert list(api.study(words, "trainer.higher_is_better=[far_field_accuracy]").effects.verdict) == ["hurts"]
    with pytest.raises(api.AblateError, match="did you mean far_field_accuracy"):
        api.study(words, "trainer.lower_is_better=[farfield_accuracy]")
    assert trained() == []


def test_only_a_whole_usual_name_has_a_direction():
    unusual = ["per_class_accuracy", "ser_uar", "far_field_accuracy", "brier_score", "fad_score", "score", "f1_loss"]
    assert set(map(usual_direction, unusual)) == {None}
    assert list(map(usual_direction, ["WER", "eval_loss", "accuracy", "val/f1"])) == [False, False, True, True]


def test_a_failed_run_shows_and_keeps_the_output(ablate, write):
    write("1 / 0")
    shown = ablate("train", COMMAND, small=False, status=1).err
    assert "exit status 1" in shown
    assert shown.rstrip().endswith("ZeroDivisionError: division by zero")
    (run,) = Store().runs("train-train")
    assert Store().read(run, "stdout.txt") == b"epoch 1\n"


def test_unasked_a_script_gets_only_candidates_that_need_nothing_but_audio(ablate, write):
    shown = ablate("study", COMMAND, "task=asr", "dry_run=true", small=False).out
    assert "Candidates: noise, reverb, speed, tempo\n" in shown


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["study", "data=none"], "add trainer.command"),
        (["study", COMMAND, "data=demo"], "with data=none"),
        (["study", f"trainer.command={PYTHON} train.py"], "has no {recipe}"),
        (["study", COMMAND, "folds=3"], "folds cannot rotate"),
        (["preview", COMMAND], "this needs clips"),
    ],
)
def test_a_mistake_is_named_before_anything_is_trained(ablate, write, words, message):
    assert message in ablate(*words, "noise=white", small=False, status=2).err
    assert trained() == []


@pytest.mark.parametrize(("example", "more"), [("plain_pytorch", ""), ("hugging_face", "--out {out}")])
def test_an_example_learns_and_applies_both_halves_of_the_recipe(working_folder, example, more):
    if example == "hugging_face":
        pytest.importorskip("accelerate")
    script = shlex.quote(str(EXAMPLES / f"{example}.py"))
    command = f"{PYTHON} {script} --recipe {{recipe}} --seed {{seed}} --split {{split}} {more}"
    result = api.train({"trainer.command": command}, "data=none", "noise=white", "timemask=scaled")
    assert result.score > 0.6
    assert result.records[0].changed == {}
