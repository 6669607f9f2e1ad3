"""A mistake gets one line that names the cause, before any training."""

import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from ablate.config.spec import check_name
from ablate.tracking import Store


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("stduy", "did you mean study?"),
        ("export --copeis 3", "did you mean --copies?"),
        ("study noise=wite", "did you mean white?"),
        ("study nosie=white", "did you mean noise?"),
        ("study noise=white noise.snr=5", "did you mean noise.snr_db?"),
        ("study train.epoch=5", "did you mean train.epochs?"),
        ("study candidates=[pich]", "did you mean pitch?"),
        ("study candidates=pitch,gain", "candidates=[pitch,gain]"),
        ("study metric=acuracy", "did you mean accuracy?"),
        ("study target=noise", "did you mean noisy?"),
        ("study noise", "not KEY=VALUE"),
        ("study noise=white noise.snr_db=[20,5]", "snr_db"),
        ("study noise=white noise.p=2", "noise: p"),
        ("study noise=recordings", "noise.source needs a value"),
        ("study noise=recordings noise.source=nowhere", "nowhere"),
        ("study noise=white pitch.p=1", "pitch is off"),
        ("study data=fsdd", "data.path needs a value"),
        ("study data=folder data.path=nowhere", "nowhere"),
        ("study task=asr mixup=mild", "transcript"),
        ("study seeds=0", "seeds must be"),
        ("study seed=0,1", "seeds=N"),
        ("study seed=one", "seed must be"),
        ("study train.learning_rate=0.1,0.01", "differ in augmentation alone"),
        ("study train.device=cuda:99", "no such GPU"),
        ("study design=strength noise=white", "several values"),
        ("study margin=1", "for 1 points, give 0.01"),
        ("study level=95", "level must be"),
        ("study name=a/b", "cannot be a folder"),
        ("study base=nowhere.yaml", "nowhere.yaml"),
        ("study model._target_=nobody.Encoder", "cannot import nobody.Encoder"),
        ("study trainer._target_=math.sqrt", "the trainer does not fit"),
        ("study --config-dir nowhere", "not a folder"),
        ("train noise.p=0.5", "noise is off"),
        ("train noise=white,pink", "ablate train -m"),
        ("train -m noise=white noise.p=interval(0,1)", "hydra/sweeper=optuna"),
        ("train -m hydra/sweeper=optuna noise=white noise.p=interval(0,1)", "direction=maximize"),
        ("train data=folder data.path=nowhere", "nowhere"),
        ("train -m noise=none,white seed=range(60000)", "more than 100,000 runs"),
        ("train seeds=3", "seed=0,1,2"),
        ("study trainer.comand=x", "trainer.comand has no effect without a trainer"),
        ("study +epochs=3", "nothing reads the setting epochs"),
        ("study +train.epoch=3", "did you mean train.epochs?"),
        ("study +design.size=3", "unexpected keyword argument 'size'"),
        ("study +shift.p=1 gain=mild", "shift: it is off"),
        ("study conditions=3", "conditions must be a group of settings"),
        ("study candidates=5", "candidates must be a list of names"),
        ("study features=null", "features must be a group of settings"),
        ("study dry_run=no", "dry_run must be true or false"),
        ("study ~seed", "seed must be"),
        ("study hydra.launcher.n_jobs=0", "n_jobs must be"),
        ("study features.bins=1000000", "features.bins"),
        ("study noise=white noise.p=range(0,1,0.0001)", "more than 1,000 alternatives"),
        ("train -m seed=shuffle(range(100000000))", "more than 100,000 runs"),
        (f"train noise=white noise.p={'[' * 200}{']' * 200}", "nested"),
        ("ui --port 99999", "port"),
        ("tune budget=soon", "a time such as 20m"),
        ("tune budget=3", "4 to 2,000 runs"),
        ("tune budget=6 seeds=5", "needs 10 runs"),
        ("tune target=clean:1,noise:2", "did you mean noisy?"),
        ("tune guard.clean=1", "for 1 points, give 0.01"),
        ("tune preset=music", "one of speech"),
        ("tune design=pairs", "a tune has its own search"),
        ("tune noises=cafe noise.source=street", "one or the other"),
        ("study conditions=telefone", "did you mean telephone"),
        ("study budget=20", "a setting of `ablate tune`"),
        ("confirm nothing", "no study named nothing"),
        ("preview", "no augmentation is on"),
        ("export specaug=keyword", "nothing would change the audio"),
        ("export speed=kaldi --three-speeds", "switch speed off"),
        ("report nothing", "no study named nothing"),
        ("report --scores runs.csv", "needs --metric"),
    ],
)
def test_a_mistake_gets_one_line_and_trains_nothing(ablate, command, cause):
    error = ablate(*command.split(), status=2).err
    assert cause in error
    assert len(error.splitlines()) == 1
    assert Store().names() == []


@pytest.mark.parametrize("name", ["a:b", "what?", "con", "ends."])
def test_a_name_that_windows_cannot_give_a_folder_is_refused_there(monkeypatch, name):
    check_name(name)
    monkeypatch.setattr("ablate.config.spec.os", SimpleNamespace(name="nt"))
    with pytest.raises(ValueError, match="cannot be a folder"):
        check_name(name)


def test_a_file_that_hydra_would_ignore_is_refused(ablate, tmp_path):
    (tmp_path / "mine/noise").mkdir(parents=True)
    (tmp_path / "mine/noise/white.yaml").write_text("_target_: ablate.augment.Noise\n")
    assert "rename it" in ablate("study", "--config-dir", "mine", status=2).err


def test_a_yaml_file_that_would_expand_without_end_is_refused(ablate, tmp_path):
    levels = "".join(f"l{level}: &l{level} [{f'*l{level - 1}, ' * 9}]\n" for level in range(1, 12))
    (tmp_path / "mine/noise").mkdir(parents=True)
    for text in (f"l0: &l0 [0]\n{levels}", "p: &p [*p]\n"):
        (tmp_path / "mine/noise/huge.yaml").write_text(f"_target_: ablate.augment.Noise\n{text}")
        for words in (["base=mine/noise/huge.yaml"], ["--config-dir", "mine", "noise=huge"]):
            assert re.search("too large|holds itself", ablate("study", *words, status=2).err)


@pytest.mark.parametrize("bug", [TypeError, ValueError, ImportError])
def test_a_bug_of_ours_is_not_passed_off_as_a_mistake(ablate, monkeypatch, bug):
    monkeypatch.setattr("ablate.experiment.setup.transform_of", Mock(side_effect=bug("ours")))
    with pytest.raises(bug, match="ours"):
        ablate("study", "noise=white")


def test_output_survives_a_code_page_that_lacks_its_signs(ablate, monkeypatch):
    Path("runs.csv").write_text(
        "arm,seed,score\n" + "".join(f"baseline,{n},0.9{n}\ngain,{n},0.{n}1\n" for n in range(3))
    )
    with Path("log").open("w", encoding="cp1252") as redirected:
        monkeypatch.setattr(sys, "stdout", redirected)
        ablate("report", "--scores", "runs.csv", "--metric", "score", "--higher-is-better")
    assert "−" in Path("log").read_text(encoding="utf-8")


def test_help_shows_examples_and_options_without_the_heavy_imports():
    script = """
import sys
from contextlib import suppress
from ablate.cli import main
for words in (["--help"], ["study", "--help"], ["preview", "--help"]):
    with suppress(SystemExit):
        main(words)
assert not {"torch", "mlflow", "hydra", "pandas", "numpy"} & set(sys.modules)
"""
    shown = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    for expected in ("ablate study data=", "ablate export ", "ablate ui ", "kaldi", "leave_one_out", "seeds="):
        assert expected in shown
    assert re.search(r"concatenate +mild", shown) and "concatenatemild" not in shown
