"""Starting a script, reading its scores, and ending all that it started."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import torch

from ablate.augment import Compose, Gain, LogMel, TimeMask
from ablate.augment.features.front_end import OwnFrontEnd
from ablate.errors import AblateError, InputError
from ablate.training import child
from ablate.training.command import CommandTrainer, ScriptFailedError
from ablate.training.printed import read_scores
from ablate.usercode.scripts import CommandFiles

# A child in a session of its own, as torchrun starts them, and an orphan.
FAMILY = """
import os, subprocess, time
own = subprocess.Popen(["sleep", "60"], start_new_session=True)
orphan = subprocess.getoutput("sleep 60 >/dev/null 2>&1 & echo $!")
print(os.getpid(), own.pid, orphan, flush=True)
time.sleep(60)
"""
on_posix = pytest.mark.skipif(os.name != "posix", reason="needs sessions and sleep")


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(code, arguments="", **settings):
    Path("a script.py").write_text(code)
    trainer = CommandTrainer(f"'{sys.executable}' -S 'a script.py' {arguments}", **settings)
    return trainer.run(Compose([Gain()]), seed=3, split="test")


def wait_until_gone(pids):
    deadline = time.monotonic() + 20
    for pid in pids:
        with suppress(psutil.NoSuchProcess):
            while psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE:
                assert time.monotonic() < deadline, f"{pid} lives on"
                time.sleep(0.02)


def test_each_value_stays_one_argument_and_no_shell_reads_it(monkeypatch):
    monkeypatch.setenv("ABLATE_HOME", "my home; {seed}")
    code = "import sys, json; open(sys.argv[1]); print(json.dumps(sys.argv[2:])); print('{\"f1\": 1}')"
    result = run(code, """{recipe} --seed={seed} {split} "a b; touch x" $HOME * '{"a": 1}'""")
    given = json.loads(result.files["stdout.txt"].splitlines()[0])
    assert given == ["--seed=3", "test", "a b; touch x", "$HOME", "*", '{"a": 1}']
    assert (result.scores, result.changed) == ({"clean": {"f1": 1}}, {"gain": 0})
    assert list(Path("my home; {seed}/jobs/single").iterdir()) == []


@pytest.mark.parametrize(
    "misuse", [lambda: TimeMask()(torch.zeros(1, 80, 3000)), lambda: LogMel()(torch.ones(800) * 9e3)]
)
def test_a_warning_of_ours_within_the_script_reaches_the_user(misuse):
    with pytest.warns(UserWarning, match=".") as caught:
        misuse()
    message = str(caught[0].message)
    assert message in run(f"import warnings; warnings.warn({message!r}); print('{{\"f1\": 1}}')").notes[-1]


@pytest.mark.parametrize("output", ['{"wer": 2}', 'log\r\n{"wer": 2}\r\n\n', '50%\r{"clean": {"wer": 2.0}}'])
def test_the_last_line_counts(output):
    assert read_scores(output) == {"clean": {"wer": 2}}


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("", "not JSON"),
        ('{"wer": 1}\ndone', "not JSON"),
        ("{'wer': 1}", "not JSON"),
        ("0.2", "not JSON"),
        ('{"wer": "0.2"}', "numbers alone"),
        ('{"wer": true}', "numbers alone"),
        ('{"epoch": 3, "street": {"wer": 1}}', "numbers alone"),
        ('{"wer": NaN}', "diverged"),
        ('{"seed": 0, "wer": 1}', "another name"),
        ('{"wer": {"clean": 1, "street": 2}}', "turn them round"),
    ],
)
def test_any_other_last_line_is_refused(output, message):
    with pytest.raises(AblateError, match=message):
        read_scores(output)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"command": "python 'a"}, "no closing quotation"),
        ({"command": " "}, "must be a program"),
        ({"command": "env {seeds}"}, "did you mean {seed}"),
        ({"command": "A=1 python"}, "write env A=1"),
        ({"command": [sys.executable, "trian.py"]}, "no file trian.py"),
        ({"command": "env", "timeout": "soon"}, "trainer.timeout"),
        ({"command": "env", "timeout": 0}, "trainer.timeout"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(AblateError, match=message):
        CommandTrainer(**settings).check(40)


@on_posix
def test_a_time_out_ends_the_whole_family():
    with pytest.raises(ScriptFailedError, match="timed out") as failure:
        run(FAMILY, timeout=2)
    pids = failure.value.files["stdout.txt"].split()
    assert len(pids) == 3
    wait_until_gone(pids)


@on_posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_so_does_the_end_of_the_process_that_waits_for_it(name):
    code = f"""
import os, runpy, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
runpy.run_path({child.__file__!r})["run_child"]([sys.executable, "-c", {FAMILY!r}], os.environ, None, None, None)
"""
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as worker:
        pids = worker.stdout.readline().split()
        assert len(pids) == 3
        worker.send_signal(getattr(signal, name))
    wait_until_gone(pids)


def test_a_recipe_with_masks_splits_around_the_scripts_front_end_and_refuses_to_run_whole():
    Compose([Gain(), OwnFrontEnd(), TimeMask()]).save("recipe.yaml")
    recipe = Compose.load("recipe.yaml")
    assert [[step.name for step in half.transforms] for half in (recipe.waveform, recipe.features)] == [
        ["gain"],
        ["timemask"],
    ]
    with pytest.raises(InputError, match=r"call recipe\.waveform"):
        recipe(torch.zeros(2, 800), 8000)


def test_the_files_of_a_command_are_found_through_wrappers_packages_and_imports():
    files = {"run.sh": "python src/fit.py", "src/fit.py": "import json, net", "src/net.py": ""}
    files |= {"pack/__main__.py": "from .deep import x", "pack/deep.py": "", "a b.cfg": "", "conf/x/y.yaml": ""}
    for name, text in {**files, "unused.py": ""}.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    found = CommandFiles(["bash", "run.sh", "-m", "pack", "--config=a b.cfg"], inputs=["conf"])
    assert {Path(name) for name in found.digests} == set(map(Path, files))
    Path("src/net.py").write_text("width = 2")
    with pytest.raises(InputError, match=r"net\.py has changed"), found.unchanged():
        pass
