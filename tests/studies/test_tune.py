"""`ablate tune` and `ablate confirm`."""

import random
import re
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile

import ablate as library
from ablate.augment import Compose
from ablate.config.tuning import Budget, weights_of
from ablate.studies.budget import Shares, seeds_within, share_out
from ablate.tracking import Store
from tests.studies.test_study import write_tones

pytestmark = pytest.mark.usefixtures("working_folder")

SMALL = {"data.train_clips": 10, "data.held_out_clips": 10, "hydra.launcher.n_jobs": 1, "conditions.reverberant": None}


def errors_of(transforms, seed, splits, score, conditions, offset=0.0):
    """Noise lowers the error on noisy audio, and raises it on clean audio above its lightest level. Gain only hurts."""
    p = {step.name: step.p for step in transforms.waveform.transforms}
    noise, luck = p.get("noise", 0), random.Random(f"{sorted(p.items())} {seed}").gauss(0, 0.003)
    shared = 0.5 + offset + 0.05 * ("gain" in p) + luck
    return {"error": ({"clean": shared + 0.06 * (noise > 0.5), "noisy": shared - 0.3 * noise}, False)}


def tune(*settings, **keywords):
    return library.tune(
        SMALL, {"candidates": ["noise", "gain"], "trainer": errors_of, "seeds": 2}, *settings, **keywords
    )


def parts(recipe):
    return {step.name: step for step in recipe.waveform.transforms}


def test_a_tune_finds_the_planted_truth_that_pitch_is_the_label_and_deployment_is_noisy(ablate, tmp_path):
    write_tones(tmp_path / "tones", clips=60)
    words = ["data=folder", "data.path=tones", "train.epochs=6", "data.valid_share=0.25", "conditions.reverberant=null"]
    words += ["candidates=[pitch,noise]", "pitch.p=1", "noise.snr_db=[0,15]", "conditions.noisy.snr_db=[0,5]"]
    ablate("tune", *words, "budget=21", "seeds=3")

    assert list(parts(Compose.load("results/tones-tune/recipe.yaml"))) == ["noise"]
    assert "noise" in parts(Compose.load("results/tones-tune/default.yaml"))
    table = pd.read_csv("results/tones-tune/confirmation.csv")
    assert list(table) == ["arm", "condition", "score", "gain", "low", "high"]
    assert set(table.arm) == {"baseline", "default", "recipe"}
    assert set(table.condition) == {"clean", "noisy", "mean"}
    assert table.set_index(["arm", "condition"]).gain["recipe", "noisy"] > 0

    runs = Store().runs("tones-tune")
    search, confirmation = ({run.seed for run in runs if run.split == split} for split in ("valid", "test"))
    assert len(runs) <= 21
    assert len(confirmation - search) == 3
    for run in runs:
        assert (run.params["level.noise"] > 0) == ("noise.snr_db" in run.params)
    assert "noise:x" in ablate("report").out


def test_a_larger_budget_goes_on_from_a_smaller_one_and_a_guard_holds_the_recipe_back(capsys):
    first = tune(budget=16)
    assert parts(first.recipe).keys() == {"noise"}
    assert parts(first.recipe)["noise"].p > 0.5
    with pytest.raises(library.AblateError):
        tune("trainer.offset=text", budget=16)  # every run fails
    assert "replaces the result of demo-tune" in capsys.readouterr().out
    assert library.load("demo-tune").answer == first.answer

    second = tune(budget=22)
    searched = [{run.key for run in result.records if run.split == "valid"} for result in (first, second)]
    assert (len(searched[0]), len(searched[1])) == (10, 16)
    assert searched[0] < searched[1]

    guarded = tune({"guard.clean": 0.02}, budget=22, name="guarded")
    assert 0 < parts(guarded.recipe)["noise"].p < 0.5
    assert not parts(tune(budget=22, target="clean", name="clean").recipe).keys() & {"gain"}


def test_a_budget_too_small_to_search_confirms_the_preset_with_the_users_recordings():
    soundfile.write("hum.wav", np.random.default_rng(0).normal(0, 0.1, 8000), 8000)
    result = library.tune(SMALL, trainer=errors_of, budget=4, noises="hum.wav")
    assert "too small" in result.answer
    assert {run.split for run in result.records} == {"test"}
    preset = Compose.preset("keywords", noises="hum.wav")
    assert [step.to_config() for step in result.recipe.waveform.transforms] == preset.waveform.to_config()["transforms"]


def test_a_budget_of_time_is_planned_from_the_runs_and_gives_the_same_answer_again(monkeypatch):
    ticks = iter(range(0, 10**6, 60))
    monkeypatch.setattr("ablate.studies.jobs.time", type("Clock", (), {"perf_counter": lambda: next(ticks)}))
    first = tune(budget="22m")  # each run takes a minute
    assert 16 <= len(first.records) <= 22
    assert tune(budget="22m").answer == first.answer
    assert "too small" in tune(budget="8m", name="short").answer


@pytest.mark.parametrize(("on_test", "advised"), [((1, -1), {"noise"}), ((1, 1), {"noise", "gain"}), ((-1, 0), set())])
def test_the_result_gives_the_arm_that_the_answer_advises(on_test, advised):
    def fit(transforms, seed, splits, score):
        used = {step.name for step in transforms.waveform.transforms}
        noise, gain = on_test if score == "test" else (1, -1)
        luck = random.Random(f"{sorted(used)} {seed}").gauss(0, 1e-4)
        return {"accuracy": (0.5 + 0.1 * (noise * ("noise" in used) + gain * ("gain" in used)) + luck, True)}

    result = tune(trainer=fit, budget=16)
    assert (parts(result.recipe).keys(), parts(result.advised).keys()) == ({"noise"}, advised)


def test_alternatives_are_a_ladder_by_hand():
    listed = tune("noise=white", "noise.p=0.1,0.2,0.9", dry_run=True).answer
    assert [line.split(" on ")[1].split("%")[0] for line in listed.splitlines() if "SNR" in line] == ["10", "20", "90"]


def test_a_confirmation_lies_beside_its_tune_and_counts_as_another_use_of_the_test_split():
    first = tune(budget=16)
    written = {file: file.read_bytes() for file in first.files}
    again = library.confirm("demo-tune", "trainer.offset=0.1", "hydra.launcher.n_jobs=1")
    assert again.name == "demo-tune@trainer.offset=0.1"
    assert {file: file.read_bytes() for file in first.files} == written
    assert Path("results", again.name, "confirmation.csv").exists()
    np.testing.assert_allclose(again.confirmation.score, first.confirmation.score + 0.1)
    assert "as tuned: it helps" in again.answer
    rebuilt = library.load("demo-tune", clips=2)
    assert "trainer.offset=0.1: it helps" in rebuilt.answer
    assert rebuilt.reports[""].files["report.html"].count("<audio") == 4
    assert "http" not in rebuilt.reports[""].files["report.md"]  # a local UI is seldom running
    assert again.recipe.to_config() == first.recipe.to_config()
    assert Store().test_uses(first.records[0].about["test_split"]) == 2

    other = library.confirm("demo-tune", "hydra.launcher.n_jobs=1", trainer=partial(errors_of, offset=0.2))
    np.testing.assert_allclose(other.confirmation.score, first.confirmation.score + 0.2)
    repeated = library.confirm("demo-tune", "hydra.launcher.n_jobs=1")
    assert {run.seed for run in repeated.records} == {1002, 1003}  # the tune had 1000 and 1001
    assert Store().test_uses(first.records[0].about["test_split"]) == 4

    refused = {"name=demo-tune": "would replace", "noise=pink": "own recipes"}
    refused |= dict.fromkeys(["train.epochs=40", "model=conv_clip"], "no effect on your own trainer")
    for words, cause in refused.items():
        with pytest.raises(library.AblateError, match=cause):
            library.confirm("demo-tune", words)


def test_folds_rotate_the_validation_speakers_and_never_the_test_speakers():
    seen = {"valid": set(), "test": set()}

    def note_speakers(transforms, seed, splits, score):
        speakers = {name: frozenset(clip.speaker for clip in split.clips) for name, split in splits.items()}
        assert not speakers["train"] & speakers[score]
        seen[score].add(speakers[score])
        return {"accuracy": (0.5 + 0.1 * len(transforms.waveform.transforms) + seed % 5 / 99, True)}

    more = {"data.train_clips": 60, "data.held_out_clips": 20, "conditions": None}
    library.study({**SMALL, **more}, "gain=mild", trainer=note_speakers, folds=3, seeds=3)
    assert (len(seen["valid"]), len(seen["test"])) == (3, 1)


def test_a_small_validation_split_is_rotated_unless_the_user_chose_it(tmp_path, capsys):
    write_tones(tmp_path / "tones", clips=6)
    files = sorted((tmp_path / "tones").glob("*/*.wav"))
    table = pd.DataFrame([{"path": str(file), "label": file.parent.name, "who": int(file.stem)} for file in files])
    table.assign(split=table.who.map({4: "dev", 5: "test"}).fillna("train")).to_csv("named.csv")
    table.assign(fold=table.who, speaker=table.who).to_csv("folds.csv")
    table.assign(fold=table.who).to_csv("only_folds.csv")
    table.assign(speaker=table.index % 4).to_csv("four_speakers.csv")
    table.assign(speaker=table.index.where(table.who == 0, -1)).to_csv("one_main_speaker.csv")
    table.assign(speaker=table.who % 3).to_csv("three_speakers.csv")

    def tune(path, *words):
        settings = {"data": "manifest", "data.path": path, "conditions.reverberant": None, "hydra.launcher.n_jobs": 1}
        return library.tune(settings, *words, candidates=["noise", "gain"], trainer=errors_of, seeds=2, budget=16)

    def folds(path, *words):
        tune(path, "dry_run=true", *words)
        said = re.search(r"rotates it with the training split, in (\d) folds", capsys.readouterr().out)
        return int(said[1]) if said else 1

    assert [folds("folds.csv"), folds("four_speakers.csv"), folds("three_speakers.csv")] == [4, 3, 1]
    assert [folds("named.csv"), folds("folds.csv", "data.valid_fold=4"), folds("folds.csv", "folds=1")] == [1, 1, 1]
    assert [folds("only_folds.csv"), folds("one_main_speaker.csv")] == [1, 1]
    rotated = tune("folds.csv")
    assert len({run.setup for run in rotated.records if run.split == "valid"}) == 4
    assert "clips into 4 folds" in Path("results", rotated.name, "report.md").read_text(encoding="utf-8")


def test_the_usual_candidates_include_every_part_of_the_preset(capsys):
    library.tune(SMALL, trainer=errors_of, preset="speech", dry_run=True)
    assert "Candidates: gain, mixup, noise, pitch, reverb, shift, specaug, speed, tempo\n" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("runs", "candidates", "shares"),
    [
        (75, 8, Shares(60, 5)),
        (30, 8, Shares(21, 3)),
        (25, 2, Shares(10, 5)),
        (28, 8, Shares(0, 5)),
        (5, 8, Shares(0, 2)),
    ],
)
def test_the_budget_counts_the_confirmation(runs, candidates, shares):
    assert share_out(runs, candidates, None) == shares


def test_a_search_that_used_up_its_time_is_confirmed_with_the_fewest_seeds():
    assert [seeds_within(left) for left in (-2, 8, 12, 15, 40)] == [3, 3, 4, 5, 5]


def test_times_and_weights_are_read_as_people_type_them():
    assert [Budget.of(text).seconds for text in ("20m", "2H", "1h30m", "1.5 h", "90min")] == [1200, 7200, *[5400] * 3]
    for target in ("clean:1,noisy:3", "{clean:0.25, noisy:0.75}", {"clean": 1, "noisy": 3, "car": 0}):
        assert weights_of(target, ["clean", "noisy"]) == {"clean": 0.25, "noisy": 0.75}
    assert weights_of("clean,noisy", []) == weights_of(["clean", "noisy"], []) == {"clean": 0.5, "noisy": 0.5}
