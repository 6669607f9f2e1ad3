"""Which held-out speakers an experiment scores on, when nobody has asked for folds."""

import os
from pathlib import Path

import pandas as pd
import pytest

import ablate
from tests.commands.projects import write_noises

HERE = {"hydra.launcher.n_jobs": 1, "conditions": None, "data": "manifest", "data.path": "clips.csv"}


@pytest.fixture
def table(working_folder):
    table = pd.DataFrame({"path": [f"{clip}.wav" for clip in range(24)], "label": list("ab") * 12})
    write_noises(table.path)
    return table.assign(who=table.index // 4)


def note_speakers(transforms, seed, splits, score):
    train, scored = ({clip.speaker for clip in splits[name].clips} for name in ("train", score))
    assert not train & scored
    with Path(os.environ["DIARY"]).open("a") as diary:
        print(score, *sorted(scored), file=diary)
    return {"accuracy": (0.5 + 0.1 * len(transforms.waveform.transforms) + seed % 5 / 99, True)}


@pytest.mark.parametrize(("command", "settings"), [(ablate.study, {"seeds": 5}), (ablate.tune, {"budget": 12})])
def test_the_folds_rotate_under_a_users_function_and_join_one_test_speaker(table, monkeypatch, command, settings):
    monkeypatch.setenv("DIARY", "diary")
    table.assign(speaker=table.who).to_csv("clips.csv")
    result = command(HERE, settings, candidates=["gain"], trainer=note_speakers)
    scored = pd.DataFrame([line.split(maxsplit=1) for line in set(Path("diary").read_text().splitlines())])
    valid, (test,) = (scored[scored[0] == split][1].str.split().tolist() for split in ("valid", "test"))
    assert sorted(sum(valid, test)) == list("012345")  # each speaker once
    assert result.runs.query("phase == 'confirm'").fold.nunique() == len(valid) > 2
    assert "validation folds" in " ".join(result.answer.split())


def test_a_large_test_split_is_not_one_fold_among_many(table, monkeypatch):
    monkeypatch.setenv("DIARY", "diary")
    table.assign(speaker=table.index // 2 + table.index.where(table.index > 11, 0) * 9).assign(
        split=["train"] * 12 + ["test"] * 12
    ).to_csv("clips.csv")
    runs = ablate.study(HERE, "gain=mild", "seeds=3", trainer=note_speakers).runs
    assert runs.fold.nunique() == 3 and set(runs.query("phase == 'confirm'").split) == {"test"}


def test_a_validation_split_stays_if_the_user_chose_it_or_its_folds_would_be_uneven(table):
    def folds(*words, **columns):
        table.assign(**columns).to_csv("clips.csv")
        listed = ablate.study(HERE, words, "gain=mild", "dry_run=true").answer
        return next((count for count in (5, 4, 3) if f"{count} folds" in listed), 1)

    who = table.who
    assert [folds(speaker=who), folds(speaker=table.index // 6), folds(speaker=who % 3)] == [5, 3, 1]
    assert folds(speaker=who, split=who.map({4: "dev", 5: "test"}).fillna("train")) == 1
    assert [folds("data.valid_fold=4", speaker=who, fold=who), folds("folds=1", speaker=who), folds(fold=who)] == [
        1
    ] * 3
    assert folds(speaker=table.index.where(who == 0, -1)) == 1
