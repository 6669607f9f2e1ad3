import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile


@pytest.fixture
def clips(working_folder):
    """A table of two classes from five speakers."""
    rows = [f"{label}{n}.wav,{label},s{n % 5},sunny" for label in ("cat", "dog") for n in range(10)]
    for seed, row in enumerate(rows):
        soundfile.write(row.partition(",")[0], np.random.default_rng(seed).uniform(-0.3, 0.3, 4410), 44100)
    (working_folder / "clips.csv").write_text("\n".join(["path,category,speaker,weather", *rows, ""]))
    return ["data=manifest", "data.path=clips.csv"]


def test_it_shows_the_splits_and_the_guesses_and_ends_with_the_next_command(ablate, clips, working_folder):
    lines = [" ".join(line.split()) for line in ablate("data", *clips).out.splitlines()]
    assert {"train 12 0.000 0.10 s 0.10 s 2 3", "test 4 0.000 0.10 s 0.10 s 2 1", "dog 6 2 2"} < set(lines)
    assert any(line.startswith("None found") and "share no speakers" in line for line in lines)
    assert any(line.startswith("Sound above 8 kHz was dropped") for line in lines)
    assert lines[-1] == "ablate tune data=manifest data.path=clips.csv"
    assert not (working_folder / "results").exists()


@pytest.mark.parametrize("task", [[], ["task=asr", "data.columns.text=category"]])
def test_it_imports_none_of_the_libraries_that_take_seconds(clips, task):
    script = "import sys; from ablate.cli import main; assert not main(); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script, "data", *clips, *task], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("Reading the data")
    slow = {"torch", "pandas", "mlflow", "numba", "matplotlib", "jinja2", "scipy.optimize", "scipy.signal"}
    assert not slow & set(done.stdout.split())


def test_it_shows_the_rest_beside_the_missing_files_and_its_next_command_works(ablate, clips, working_folder):
    (working_folder / "cat0.wav").unlink()
    out = ablate("data", *clips, status=2).out
    assert "Examples of each class" in out
    assert "cat0.wav: not found" in out
    assert "Skipped 1 unusable" in ablate("data", *out.splitlines()[-1].split()[2:]).out


def test_it_lists_the_audio_that_is_in_two_given_splits(ablate, clips, working_folder):
    shutil.copy("cat0.wav", "copy.wav")
    (working_folder / "test.csv").write_text("path,label\ncopy.wav,cat\n")
    out = ablate("data", *clips, "data.test=test.csv", "data.valid_share=0.01", status=2).out
    assert "copy.wav (test); keep each clip in one split" in out
    assert out.splitlines()[-1].startswith("  ablate data ")


def test_a_run_starts_with_the_classes_and_the_guesses(ablate, clips):
    out = ablate("train", *clips, "conditions=null").out
    assert "  classes: cat, dog\n" in out
    assert "  assumed: The valid and test clips were drawn at random" in out


def test_a_pattern_that_it_suggests_works_as_printed(ablate, clips, working_folder):
    Path("set/wav").mkdir(parents=True)
    for file in list(Path().glob("*.wav")):
        file.rename(f"set/wav/{file.stem[:3]}_s{int(file.stem[3]) % 5}_{file.stem[3]}.wav")
    folder = ["data=folder", "data.path=set"]
    labels = shlex.split(re.search(r"(\S+) gives 2 values: cat", ablate("data", *folder, status=2).err)[1])
    speakers = shlex.split(re.search(r"(\S+) gives 5 values: s0", ablate("data", *folder, *labels).out)[1])
    assert "share no speakers" in ablate("data", *folder, *labels, *speakers).out
