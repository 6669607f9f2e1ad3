import pickle
from collections import Counter

import numpy as np
import pytest

from ablate.data import build_conditions, load_demo, load_files, rotate
from ablate.errors import InputError

SPEAKER = r"(s\d)_"


def audio_by_name(*splits):
    return {clip.name: split.audio(row).tobytes() for split in splits for row, clip in enumerate(split.clips)}


@pytest.mark.parametrize("source", ["files", "label", "speaker"])
def test_each_speaker_validates_once_and_the_test_split_never_moves(pets, each_split, source):
    if source == "files":
        corpus = load_files(pets, kind="label", speaker_pattern=SPEAKER, duration=0.15, fit="repeat")
    else:
        corpus = load_demo(kind=source, train_clips=40 if source == "label" else 8, held_out_clips=4)
    train, valid, test = corpus.splits.values()
    folds = [rotate(corpus, fold, 2) for fold in range(2)]
    for fold in folds:
        speakers = each_split(fold, "speaker")
        assert not set(speakers[0]) & set(speakers[1])
        assert fold.splits["test"].fingerprint == test.fingerprint
        assert audio_by_name(fold.splits["train"], fold.splits["valid"]) == audio_by_name(train, valid)
        assert fold.splits["train"].batch([0]).labels.shape == (1, len(fold.classes))
    assert audio_by_name(*(fold.splits["valid"] for fold in folds)) == audio_by_name(train, valid)
    assert len({corpus.fingerprint, *(fold.fingerprint for fold in folds)}) == 3
    assert rotate(corpus, 1, 2).fingerprint == folds[1].fingerprint
    assert rotate(corpus, 0, 1) is corpus


def test_a_condition_corrupts_the_folds_own_clips(pets, wav):
    fold = rotate(load_files(pets, kind="label", speaker_pattern=SPEAKER), 3, 4)
    clean, noisy = build_conditions(fold, {"hum": {"noise": str(wav("hum.wav"))}}, "valid", kind="label").values()
    assert noisy.clips == clean.clips == fold.splits["valid"].clips
    assert 0.8 < np.corrcoef(clean.audio(0), noisy.audio(0))[0, 1] < 1


def test_groups_are_counted_and_named(pets, table):
    train = load_files(pets, kind="label", speaker_pattern=SPEAKER).splits["train"]
    assert (train.group_count, train.group_word) == (3, "speakers")
    rows = [f"{path},{path.parent.name},{path.name[:2]}" for path in pets.glob("*/*.wav")]
    train = load_files(table("a.csv", "path,label,group", *rows), kind="label").splits["train"]
    assert (train.group_count, train.group_word) == (3, "groups")
    assert load_files(pets, kind="label").splits["train"].group_count == 0


def test_the_first_rules_deal_clips_with_their_classes_in_proportion(pets):
    corpus = load_files(pets, kind="label", rules=1)
    folds = [Counter(clip.label for clip in rotate(corpus, fold, 3).splits["valid"].clips) for fold in range(3)]
    for counts in ([fold["cat"] for fold in folds], [fold["dog"] for fold in folds], [fold.total() for fold in folds]):
        assert max(counts) - min(counts) <= 1


def test_a_copy_of_a_training_clip_does_not_validate(pets, table, wav):
    rows = [f"{path},{path.parent.name},{path.name[:2]}" for path in sorted(pets.glob("*/*.wav"))]
    splits = {"s3": "valid", "s4": "test"}
    rows = [f"{row},{splits.get(row[-2:], 'train')}" for row in rows]
    copies = [f"{wav(f'{name}.wav', audio=np.full(800, 0.1))},cat,{name},train" for name in ("s0", "s1")]
    corpus = load_files(table("a.csv", "path,label,speaker,split", *rows, *copies), kind="label")
    fold = rotate(corpus, 0, 4)
    assert not set(fold.splits["train"].digests) & set(fold.splits["valid"].digests)
    assert fold.warnings == ["Left out 1 clips of fold 0 whose audio is also in training."]


def test_scenes_are_composed_again_from_the_rotated_clips():
    corpus = pickle.loads(pickle.dumps(load_demo(kind="events", train_clips=24, held_out_clips=4)))
    fold = rotate(corpus, 0, 2)
    assert fold.made_from[0].fingerprint == rotate(corpus.made_from[0], 0, 2).fingerprint
    assert not set(fold.splits["valid"].digests) & {*corpus.splits["train"].digests, *corpus.splits["valid"].digests}
    assert fold.splits["test"].fingerprint == corpus.splits["test"].fingerprint


def test_folds_that_cannot_work_are_refused_with_the_cause(pets):
    corpus = load_files(pets, kind="label", speaker_pattern=SPEAKER)
    with pytest.raises(InputError, match="needs 5 speakers outside the test split, and this data has 4; use folds=4"):
        rotate(corpus, 0, 5)
    for wrong in ("x", [1], None, -1, True, float("nan"), 10**9):
        with pytest.raises(InputError, match="folds must be"):
            rotate(corpus, 0, wrong)
        with pytest.raises(InputError, match="fold must be"):
            rotate(corpus, wrong, 2)


def test_the_only_speaker_of_a_class_trains_in_every_fold(pets, wav, each_split):
    wav("pets/owl/s0_0.wav")
    corpus = load_files(pets, kind="label", speaker_pattern=SPEAKER)
    assert all("owl" in each_split(rotate(corpus, fold, 3), "label")[0] for fold in range(3))
