"""The recipe and the command that a report hands over are what was trained, whatever was typed or reused."""

import re
from pathlib import Path

import numpy as np
import pytest
import soundfile

from ablate.augment import Compose, Gain, LogMel, TimeMask
from ablate.tracking import Store

TRAINER = """
def train(transforms, seed, splits, score, bonus=0):
    names = {step.name for step in transforms.transforms}
    return {"accuracy": (0.5 + bonus + 0.2 * ("noise" in names) - 0.2 * ("shift" in names) + seed % 7 / 999, True)}
"""
TOY = "trainer._target_=likes_noise.train"


@pytest.fixture(autouse=True)
def _trainer(ablate):
    Path("likes_noise.py").write_text(TRAINER)


def command_in(folder):
    found = re.search("^ablate train .*", Path(folder, "report.md").read_text(), re.MULTILINE)
    return found and found[0].split()


def test_a_reused_run_gives_the_paths_of_the_latest_command(ablate):
    Path("old").mkdir()
    soundfile.write("old/hum.wav", np.random.default_rng(0).normal(0, 0.1, 8000), 8000)
    ablate("study", TOY, "noise=recordings", "noise.source=old", "seeds=2")
    Path("old").rename("new")
    assert "0 runs trained" in ablate("study", TOY, "noise=recordings", "noise.source=new", "seeds=2").out
    ablate("report", "demo", "--out", "elsewhere")
    for folder in ("results/demo", "elsewhere"):
        assert Compose.load(f"{folder}/recipe.yaml").source_files() == [Path("new/hum.wav").absolute()]
        assert "noise.source=new" in command_in(folder)


def test_each_setup_of_a_sweep_and_of_single_runs_has_its_own_command(ablate):
    ablate("train", "-m", TOY, "noise=none,white", "data.seed=1,2", "name=grid")
    for seed in (1, 2):
        assert {f"data.seed={seed}", "noise=white", TOY} <= set(command_in(f"results/grid@data.seed={seed}"))
    for noise in ("none", "pink"):
        ablate("train", TOY, "trainer.bonus=0.1", f"noise={noise}", "name=single")
    ablate("report", "single")
    assert {"trainer.bonus=0.1", "noise=pink"} <= set(command_in("results/single"))


def test_no_command_is_given_that_would_bring_back_what_a_file_switches_on(ablate):
    Path("mine/experiment").mkdir(parents=True)
    defaults = "defaults:\n  - override /noise: white\n  - override /shift: zeros\n"
    Path("mine/experiment/both.yaml").write_text(f"# @package _global_\n{defaults}")
    assert "ablate train" not in ablate("study", "--config-dir", "mine", "+experiment=both", TOY, "seeds=2").out
    assert command_in("results/demo") is None
    assert [step.name for step in Compose.load("results/demo/recipe.yaml").waveform.transforms] == ["noise"]


def test_an_option_may_be_named_by_a_number(ablate):
    Path("mine/noise").mkdir(parents=True)
    Path("mine/noise/10.yaml").write_text("_target_: ablate.augment.Noise\nsnr_db: 10\n")
    ablate("train", "--config-dir", "mine", TOY, "noise=10", "name=ten")
    assert Store().runs("ten")[0].params["noise.snr_db"] == 10


def test_a_study_is_not_replaced_by_what_builds_on_it(ablate):
    ablate("study", TOY, "noise=white", "seeds=1")
    recipe = Path("results/demo/recipe.yaml").read_text()
    assert "replace the base" in ablate("study", TOY, "gain=mild", "base=results/demo/recipe.yaml", status=2).err
    assert "demo is a study" in ablate("train", "-m", TOY, "seed=0,1", "name=demo", status=2).err
    assert Path("results/demo/recipe.yaml").read_text() == recipe


def test_a_base_is_taken_whole_or_refused(ablate):
    Compose([Compose([Gain(), LogMel(8000), TimeMask()])]).save("nested.yaml")
    ablate("study", TOY, "base=nested.yaml", "noise=white", "seeds=1")
    steps = [step.name for step in Compose.load("results/demo/recipe.yaml").transforms]
    assert steps == ["noise", "gain", "logmel", "standardize", "timemask"]
    Compose([Gain()], p=0.1).save("seldom.yaml")
    assert "p=0.1" in ablate("train", TOY, "base=seldom.yaml", status=2).err


def test_longer_training_is_refused_for_a_trainer_that_would_ignore_it(ablate):
    assert "your own trainer" in ablate("study", TOY, "noise=white", "longer.arms=[noise]", status=2).err
