import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from ablate.augment import Compose, Gain, Noise
from ablate.tracking import Store
from tests.commands.projects import RATE, write_tones


def verdicts(name, condition):
    effects = pd.read_csv(f"results/{name}/effects.csv").query("condition == @condition")
    return dict(zip(effects["arm"], effects["verdict"], strict=True))


def arms(name):
    return {run.arm: run for run in Store().runs(name)}


def test_a_study_finds_planted_effects_and_confirms_its_recipe(ablate, tmp_path):
    write_tones(tmp_path / "my tones, é=1~", clips=80)
    words = ["data=folder", "data.path=my tones, é=1~", "name=tones", "train.epochs=6", "conditions.reverberant=null"]
    words += ["data.test_share=0.25"]
    words += ["pitch=two", "pitch.p=1", "noise=white", "noise.snr_db=[-5,15]", "conditions.noisy.snr_db=[0,5]"]
    answer = ablate("study", *words, "target=noisy", "design=singles").out

    assert verdicts("tones", "clean")["pitch"] == "hurts"
    assert verdicts("tones", "noisy")["noise"] == "helps"
    runs = pd.read_csv("results/tones/runs.csv").query("condition == 'noisy'")
    search, confirm = (runs[runs["phase"] == phase] for phase in ("search", "confirm"))
    assert (set(search["split"]), set(confirm["split"])) == ({"valid"}, {"test"})
    assert search.groupby("arm").size().to_dict() == {"baseline": 5, "noise": 5, "pitch": 5}
    assert set(search["fold"]) == {0, 1, 2, 3, 4}  # unasked, as the validation split is small
    assert confirm.groupby("arm").size().to_dict() == {"baseline": 5, "noise": 5}
    assert not set(search["seed"]) & set(confirm["seed"])
    (noise,) = Compose.load("results/tones/recipe.yaml").waveform.transforms
    assert noise.snr_db == (-5, 15)

    assert "Train with noise." in answer
    command = re.search("^ablate train .*", Path("results/tones/report.md").read_text(), re.MULTILINE)[0]
    assert "noise, seed 0" in ablate(*shlex.split(command)[1:], small=False).out
    assert re.search(r"^tones .* noise .*confirmed", ablate("report").out, re.MULTILINE)


def test_more_seeds_candidates_or_another_design_add_only_their_runs(ablate):
    def trained(*words):
        before = {run.key for name in Store().names() for run in Store().runs(name)}
        ablate(
            "study", "margin=0.2", "conditions.reverberant=null", *words
        )  # no gain is that large, so nothing is confirmed
        new = [run for name in Store().names() for run in Store().runs(name) if run.key not in before]
        return sorted(f"{run.arm} {run.seed}" for run in new)

    assert trained("gain=mild", "seeds=1", "design=singles") == ["baseline 0", "gain 0"]
    assert trained("gain=mild", "seeds=1", "design=singles", "name=other", "target=noisy") == []
    assert trained("gain=mild", "seeds=2", "design=singles") == ["baseline 1", "gain 1"]
    assert trained("gain=mild", "shift=zeros", "seeds=1", "design=pairs") == ["gain+shift 0", "shift 0"]
    assert trained("gain=mild", "gain.p=0.5", "seeds=1", "design=singles") == ["gain 0"]
    assert trained("gain=mild", "seeds=1", "design=singles", "train.learning_rate=0.001") == ["baseline 0", "gain 0"]
    assert len(pd.read_csv("results/demo/runs.csv").query("condition == 'clean'")) == 2


def test_alternatives_are_named_by_what_differs_and_never_stacked(ablate):
    words = ["specaug=keyword,sm", "noise=white", "noise.snr_db=[0,10],[10,25]", "design=pairs", "dry_run=true"]
    listed = [
        line.split(": seeds")[0].strip() for line in ablate("study", *words).out.splitlines() if ": seeds" in line
    ]
    noises, masks = ["noise:snr_db=[0,10]", "noise:snr_db=[10,25]"], ["specaug:keyword", "specaug:sm"]
    assert listed == ["baseline", *noises, *masks, *(f"{noise}+{mask}" for noise in noises for mask in masks)]


def test_a_dry_run_lists_the_usual_candidates_and_stores_nothing(ablate):
    shown = ablate("study", "dry_run=true").out
    assert "Candidates: gain, mixup, noise, pitch, reverb, shift, specaug, speed\n" in shown
    assert "baseline: seeds 0, 1, 2\n" in shown
    assert "minutes" in shown
    assert Store().names() == []
    assert not Path("results").exists()


def test_the_base_is_in_every_arm_and_an_override_only_in_its_own(ablate):
    Compose([Noise(snr_db=30), Gain(gain_db=-3)]).save("mine.yaml")
    ablate("study", "base=mine.yaml", "candidates=[pitch]", "pitch.p=1", "seeds=1", "margin=0.2")
    runs = arms("demo")
    assert set(runs["baseline"].changed) == {"noise", "gain"}
    assert list(runs["pitch"].changed) == ["pitch", "noise", "gain"]
    assert runs["pitch"].params["pitch.p"] == 1
    assert "pitch.p" not in runs["baseline"].params


def test_chosen_arms_train_again_for_longer(ablate):
    ablate("study", "gain=mild", "seeds=2", "margin=0.2", "longer.arms=[gain]", "longer.multiple=2")
    epochs = sorted((run.arm, len(run.curves["loss"])) for run in Store().runs("demo") if run.seed == 0)
    assert epochs == [("baseline", 1), ("baseline", 2), ("gain", 1), ("gain", 2)]
    assert {"gain seed 0", "gain seed 0 (2 epochs)"} <= {run.name for run in Store().runs("demo")}
    written = Path("results/demo/report.md").read_text()
    assert "synthetic" in written
    ablate("report", "demo")
    assert Path("results/demo/report.md").read_text() == written


def test_recordings_from_deployment_can_decide_and_a_lone_speaker_gets_a_warning(ablate, tmp_path):
    write_tones(tmp_path / "studio", clips=10)
    write_tones(tmp_path / "field", clips=4, seed=1)
    rows = [f"{file},{file.parent.name},ada" for file in sorted(Path("field").rglob("*.wav"))]
    Path("field.csv").write_text("\n".join(["path,label,speaker", *rows]))
    words = ["data=folder", "data.path=studio", "conditions.field.path=field.csv", "target=field"]
    shown = ablate("study", *words, "gain=mild", "seeds=1", "margin=0.2").out
    assert "Warning: conditions.field: The valid and test splits share 1 speaker (ada)" in shown
    assert next(iter(pd.read_csv("results/studio/effects.csv")["condition"])) == "field"

    assert "folds cannot rotate" in ablate("study", *words, "folds=2", status=2).err

    Path("field.csv").write_text("\n".join(["path,label,speaker", *rows[4:]]))
    assert "with and without note 0" in ablate("study", *words, "task.wake_word=note 0", status=2).err


def test_noise_that_a_condition_is_made_of_cannot_be_trained_on(ablate):
    soundfile.write("hum.wav", np.random.default_rng(0).normal(0, 0.1, RATE), RATE)
    words = ["noise=recordings", "noise.source=hum.wav", "conditions.car.noise=hum.wav"]
    assert "both training and a condition" in ablate("study", *words, status=2).err
