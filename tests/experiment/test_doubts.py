"""What the data and the scores give reason to doubt stands in the answer, or leaves no recipe at all."""

from pathlib import Path

import pandas as pd
import pytest

import ablate
from ablate.data import load_files
from ablate.tasks import Classify, Regress
from tests.commands.projects import write_noises

pytestmark = pytest.mark.usefixtures("working_folder")

HERE = {"hydra.launcher.n_jobs": 1, "data": "manifest", "data.path": "clips.csv", "seeds": 2, "folds": 1}


def likes_any(transforms, seed, splits, score, conditions):
    gain = 0.1 * len(transforms.waveform.transforms) + seed % 5 / 99
    return {"accuracy": (dict.fromkeys(conditions, 0.5 + gain), True)}


def write_table(clips=40, **columns):
    table = pd.DataFrame({"path": [f"{clip}.wav" for clip in range(clips)]})
    write_noises(table.path)
    table.assign(**{name: [of(clip) for clip in range(clips)] for name, of in columns.items()}).to_csv("clips.csv")


def doubts(*words):
    result = ablate.study(HERE, "conditions.reverberant=null", words, trainer=likes_any)
    return {caution.kind for caution in result.reports[""].decision.cautions} - {"few groups", "test reused"}


def test_unknown_groups_classes_that_a_group_gives_away_and_a_condition_made_by_the_recipe_are_named():
    write_table(label=lambda clip: "ab"[clip % 2])
    assert doubts("gain=mild") == {"unknown groups"}
    write_table(label=lambda clip: "ab"[clip % 2], speaker=lambda clip: clip // 4)
    assert doubts("gain=mild") == set()
    assert doubts("bandlimit=range", "conditions=telephone") == {"simulated condition"}
    write_table(
        label=lambda clip: "ab"[clip % 2],
        speaker=lambda clip: clip % 2 + clip // 20 * (clip // 10) * 2,
        split=lambda clip: ["train", "train", "valid", "test"][clip // 10],
    )
    assert doubts("gain=mild") == {"confounded"}


def test_labels_that_the_audio_does_not_hold_get_no_recipe():
    write_table(clips=60, label=lambda clip: "abc"[clip % 3])
    result = ablate.tune(HERE, "conditions=null", "train.epochs=3", "metric=macro_f1", candidates=["gain"], budget=4)
    assert (result.reports[""].decision.reason, result.recipe) == ("chance", None)
    assert result.records[0].about["chance"]["macro_f1"] == pytest.approx(1 / 3, abs=0.03)
    assert not Path("results/clips-tune/recipe.yaml").exists()


@pytest.mark.parametrize(
    ("task", "column", "labels", "rates_sound"),
    [
        (Classify, "label", ["dry", "reverberant"], True),
        (Classify, "label", ["yes", "noise"], False),
        (Regress, "bandwidth_hz", [4000, 8000], True),
        (Regress, "pitch_hz", [100, 200], False),
    ],
)
def test_a_label_that_rates_the_sound_is_known_by_its_column_or_classes(task, column, labels, rates_sound):
    write_table(clips=12, **{column: lambda clip: labels[clip % 2]})
    corpus = load_files("clips.csv", kind=task.kind, columns={"number": column} if task is Regress else {})
    assert task(corpus).rates_sound == rates_sound


def test_a_rating_of_the_sound_is_neither_corrupted_nor_scored_under_corruption(capsys):
    write_table(mos=lambda clip: 1 + clip % 5)
    words = ["task=regress", "data.columns.number=mos", "design=singles"]
    result = ablate.study(HERE, words, trainer=likes_any)
    assert set(result.runs.condition) == {"clean"} and set(result.runs.arm) == {"baseline", "shift"}
    ablate.study(HERE, words, "task.rates_sound=false", "dry_run=true")
    assert "noise" in capsys.readouterr().out.rpartition("Candidates:")[2]
