"""Tagging and regression from end to end: a planted effect is found, and shown in the right units."""

import json
import re
from pathlib import Path

import pytest

import ablate as api
from ablate.augment import Transform


class Swap(Transform):
    """Gives each clip the audio of another, so that nothing can be learnt."""

    def apply(self, batch, draws):
        return batch.replace(data=batch.data.roll(1, 0), lengths=batch.lengths.roll(1, 0))


SETUP = ["conditions.noisy=null", "conditions.reverberant=null", "hydra.launcher.n_jobs=1", "model.channels=24"]


@pytest.mark.parametrize(("task", "unit"), [(["task=tag"], "points"), (["task=regress", "task.unit=Hz"], "Hz")])
def test_a_study_finds_a_planted_harm(working_folder, task, unit):
    small = ["data.train_clips=96", "data.held_out_clips=48", "train.epochs=12", "design=singles"]
    result = api.study(*task, *SETUP, *small, candidates=[Swap()], seeds=3)
    assert result.effects.set_index("arm")["verdict"].to_dict() == {"swap": "hurts"}
    page = next(Path("results").glob("*/report.md")).read_text()
    for text in (result.answer, result.to_latex(), page):
        assert f"on validation, in {unit}," in " ".join(text.split())
    assert ("each class's AP" in page) == (unit == "points")


def test_a_tune_of_a_number_takes_its_guard_in_that_unit_and_a_new_name_for_it_retrains_nothing(ablate):
    words = [
        "task=regress",
        "candidates=[noise]",
        "budget=4",
        "train.epochs=12",
        "guard.clean=15",
        "name=pitch",
        *SETUP,
    ]
    ablate("tune", *words)
    before = set(api.load("pitch").runs["run_id"])
    assert "allows a loss of 15.0 Hz" in " ".join(ablate("tune", *words, "task.unit=Hz").out.split())
    assert set(api.load("pitch").runs["run_id"]) == before


@pytest.mark.parametrize(("task", "kind"), [("tag", "tags"), ("regress", "number")])
def test_preview_and_export_show_the_labels_and_the_export_reads_back(ablate, task, kind):
    from ablate.data import load_demo, load_files

    ablate("preview", f"task={task}", "mixup=strong", "--out", "page.html")
    assert re.search(r"After, [\d.]+ s: (\w+ 0\.\d\d|\d+\.\d)", Path("page.html").read_text())
    ablate("export", f"task={task}", "gain=mild", "--copies", "1", "--out", "copies")
    rows = [json.loads(line) for line in Path("copies/manifest.jsonl").read_text().splitlines()]
    originals = load_demo(kind=kind, train_clips=40, held_out_clips=20).splits["train"].clips
    expected = {Path(row["audio_filepath"]).name: originals[row["example"]].value for row in rows}
    again = load_files("copies/manifest.jsonl", kind=kind)
    assert {clip.name: clip.value for split in again.splits.values() for clip in split.clips} == expected
