import json
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from ablate.augment import Compose, Mixup, Noise, Speed
from ablate.data import load_files
from ablate.preview import export


def exported(corpus, folder, *chains):
    export(corpus, [Compose(chain, seed=0) for chain in chains], folder)
    return [json.loads(line) for line in (folder / "manifest.jsonl").read_text().splitlines()]


def test_each_copy_of_the_training_split_has_its_own_recorded_draws(demo, tmp_path):
    train = demo().splits["train"]
    rows = exported(demo(), tmp_path / "out", *[[Noise(snr_db=(10, 20))]] * 2)
    assert sorted(row["original"] for row in rows) == sorted(2 * [clip.name for clip in train.clips])
    assert len({row["draws"]["noise"]["snr_db"] for row in rows}) == len(rows)
    for row in rows:
        path, clean = tmp_path / "out" / row["audio_filepath"], train.audio(row["example"])
        added = soundfile.read(path)[0] / row["scaled_by"] - clean
        assert soundfile.info(path).subtype == "PCM_16"
        assert row["label"] == train.clips[row["example"]].label
        assert 10 * np.log10(sum(clean**2) / sum(added**2)) == pytest.approx(row["draws"]["noise"]["snr_db"], abs=0.1)


def test_events_move_with_the_audio_and_the_manifest_reads_back(demo, tmp_path):
    corpus = demo("events")
    rows = exported(corpus, tmp_path / "out", [Speed(factor=1.25)])
    moved = [row["onset"] for row in sorted(rows, key=lambda row: row["example"]) if row["event_label"]]
    onsets = [event.onset for clip in corpus.splits["train"].clips for event in clip.events]
    assert moved == pytest.approx(np.array(onsets) / 1.25, abs=1e-3)
    again = load_files(kind="events", path=str(tmp_path / "out/manifest.jsonl"))
    assert sum(len(clip.events) for split in again.splits.values() for clip in split.clips) == len(onsets)


def test_mixed_clips_list_the_weight_of_each_label(demo, tmp_path):
    weights = [row["label_weights"] for row in exported(demo(), tmp_path / "out", [Mixup(2)]) if "label_weights" in row]
    assert len(weights) > 20
    assert all(len(pair) == 2 and sum(pair.values()) == pytest.approx(1) for pair in weights)


def test_a_folder_that_holds_files_is_left_alone(demo, tmp_path):
    (tmp_path / "mine.txt").touch()
    with pytest.raises(FileExistsError, match="already holds files"):
        exported(demo(), tmp_path, [Noise()])
    assert [file.name for file in tmp_path.iterdir()] == ["mine.txt"]


def test_a_later_split_keeps_the_copies_of_a_clip_together(demo, tmp_path):
    train = demo().splits["train"]
    unknown = replace(train, clips=[replace(clip, speaker=None, group=None) for clip in train.clips])
    exported(replace(demo(), splits={"train": unknown}), tmp_path / "out", *[[Noise()]] * 3)
    again = load_files(kind="label", path=str(tmp_path / "out/manifest.jsonl"))
    originals = [{clip.name.split("-")[0] for clip in split.clips} for split in again.splits.values()]
    assert sum(map(len, originals)) == len(train)
