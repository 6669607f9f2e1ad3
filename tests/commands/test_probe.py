"""`ablate probe`, of a user's model and of the reference model."""

import re
import shutil
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
import torch

import ablate as library
from ablate.augment import Event, Foreign, Gain
from ablate.data import load_demo
from ablate.errors import AblateError
from ablate.files import work_folder
from ablate.tracking import Store
from tests.notes import hear_note, write_notes
from tests.sites import plant

NOTES = {"data": "folder", "data.path": "notes"}
DEMO = {"data.train_clips": 12, "data.held_out_clips": 12}
KINDS = {
    "classify": "label",
    "asr": "text",
    "tag": "tags",
    "events": "events",
    "regress": "number",
    "speaker": "speaker",
}


@pytest.fixture(scope="module")
def made_notes(tmp_path_factory):
    write_notes(folder := tmp_path_factory.mktemp("notes"))
    return folder


@pytest.fixture(autouse=True)
def notes(working_folder, made_notes):
    Path("notes").symlink_to(made_notes)


def said(result):
    return " ".join(result.answer.split())


def test_a_function_is_scored_on_every_clip_under_twelve_augmentations_and_the_report_is_remade_from_the_store(ablate):
    batches = []

    def predict(clips, sample_rate):
        batches.append(len(clips))
        return hear_note(clips, sample_rate)

    result = library.probe(NOTES, predictor=predict, max_clips=40)
    curves = result.curves.set_index(["augmentation", "setting"])
    assert result.curves.groupby("augmentation").size().tolist() == [5] * 12
    assert (max(batches), sum(batches)) == (20, 61 * 40 + 144)  # with its trial
    assert curves.score["pitch", "±1 semitones"] == 0 and curves.score["tempo", "±25% tempo"] == 1
    assert (curves.low <= curves.score).all() and (curves.score <= curves.high).all()
    assert "(pitch)" in said(result) and "There is no recipe" in said(result) and "40 of the 240 clips" in said(result)
    pd.testing.assert_frame_equal(pd.read_csv("results/notes-probe/curves.csv"), result.curves, check_dtype=False)

    assert library.load("notes-probe").answer == result.answer
    ablate("report", "notes-probe", "--clips", "3")
    page = Path("results/notes-probe/report.html").read_text()
    assert page.count("<audio") == 6 and "changed the answer from “note" in page and page.count("<polyline") == 24


def test_a_stopped_probe_goes_on_and_other_weights_are_scored_anew(ablate):
    Path("mine.py").write_text(
        "from pathlib import Path\nfrom tests.notes import hear_note\ncalls = []\n"
        "def predict(clips, sample_rate):\n"
        "    calls.append(1)\n"
        "    if Path('stop').exists() and len(calls) > 22: raise KeyboardInterrupt\n"
        "    return hear_note(clips, sample_rate, float(Path('weights').read_text()))\n"
    )
    words = [
        "data=folder",
        "data.path=notes",
        "predictor._target_=mine.predict",
        "candidates=[pitch,tempo]",
        "max_clips=30",
    ]
    Path("weights").write_text("330")
    Path("stop").touch()
    ablate("probe", *words, status=130)
    assert "unfinished" in ablate("report", "notes-probe").out
    Path("stop").unlink()
    assert "1 runs scored, 2 reused" in ablate("probe", *words).out
    Path("weights").write_text("349.6")
    assert "0 reused" in (again := ablate("probe", *words).out) and "does not clearly beat a guess" in again
    assert not Path("results/notes-probe/recipe.yaml").exists()


def test_a_model_that_changes_only_in_what_it_withstands_is_scored_anew_and_is_never_written_to_disk():
    def predict(clips, sample_rate):
        least = float(Path("least").read_text())
        return [
            note if abs(clip).max() > least else ""
            for clip, note in zip(clips, hear_note(clips, sample_rate), strict=True)
        ]

    worst = []
    for least in ("0.01", "0"):
        Path("least").write_text(least)
        worst.append(
            (result := library.probe(NOTES, predictor=predict, candidates=["gain"], max_clips=30)).curves.score.min()
        )
        assert (result.recipe and result.recipe.transforms[0].gain_db) == ((-24, 24) if least != "0" else None)
    assert worst == [0, 1]
    assert not (work_folder("objects") / f"{result.records[0].config['predictor']['_object_']}.pickle").exists()


def test_strengths_of_ones_own_are_put_in_order_and_noise_is_no_threat_to_labels():
    result = library.probe(DEMO, "noise=white", "noise.snr_db=0,10,5", predictor=oracle("label"))
    assert [setting.split()[3] for setting in result.curves.setting] == ["10", "5", "0"]
    assert [step.name for step in result.recipe.transforms] == ["noise"]
    chosen = library.probe(DEMO, predictor=oracle("label"), candidates=[Gain(gain_db=-10)], dry_run=True)
    assert "-10 dB" in chosen.answer


@pytest.mark.parametrize(("task", "alarm"), [("tag", "alarm"), ("events", ("alarm", 0, 1))])
def test_without_labels_a_class_that_only_changed_clips_get_counts_against_the_model(task, alarm):
    def predict(clips, sample_rate):
        notes = [note if task == "tag" else (note, 0, 0.2) for note in hear_note(clips, sample_rate)]
        return [[note] + [alarm] * bool(abs(clip).max() < 0.01) for note, clip in zip(notes, clips, strict=True)]

    result = library.probe(NOTES, task=task, predictor=predict, candidates=["gain"], max_clips=30)
    assert result.curves.score.iloc[[0, -1]].tolist() == pytest.approx([1, 2 / 3])


def test_a_misspelt_class_is_named():
    def predict(clips, sample_rate):
        yield from (note.replace("note3", "n3") for note in hear_note(clips, sample_rate))

    assert "never gets note3 right" in said(library.probe(NOTES, predictor=predict, candidates=["gain"], max_clips=30))


def oracle(kind):
    """It knows the demo's clips, and loses them in more than a little noise."""
    splits = load_demo(kind=kind, train_clips=12, held_out_clips=12).splits.values()
    known = [(split.audio(row), clip) for split in splits for row, clip in enumerate(split.clips)]
    answer_of = {
        "label": lambda clip: {clip.label.upper(): 0.9, "other": 0.1},
        "text": lambda clip: f"{clip.text.title()}.",
        "tags": lambda clip: list(clip.value),
        "events": lambda clip: [(event.label, event.onset, event.offset) for event in clip.events],
        "number": lambda clip: torch.tensor([clip.value]),
        "speaker": lambda clip: np.eye(256)[zlib.crc32(clip.speaker.encode()) % 256],
    }[kind]
    lost = {"label": "other", "text": "", "tags": [], "events": [], "number": 0, "speaker": np.ones(256)}[kind]

    def predict(clips, sample_rate):
        def answer(clip):
            near = (its for audio, its in known if len(audio) == len(clip) and np.std(audio - clip) < 0.2 * audio.std())
            return answer_of(found) if (found := next(near, None)) else lost

        return [answer(clip) for clip in clips]

    return predict


@pytest.mark.parametrize("labels", [True, False])
@pytest.mark.parametrize("task", KINDS)
def test_every_task_finds_the_planted_break_with_labels_and_without(task, labels):
    result = library.probe(DEMO, task=task, predictor=oracle(KINDS[task]), candidates=["noise"], labels=labels)
    scores, [clean] = result.curves.score.tolist(), set(result.curves.clean)
    perfect = 1 if result.records[0].higher_is_better[result.records[0].about["metric"]] else 0
    assert [clean, *scores[:2]] == pytest.approx([perfect] * 3, abs=1e-4)
    assert all(abs(score - clean) > 0.4 for score in scores[2:]), scores
    assert ("No labels were used" in said(result)) != labels
    assert any(f"at {snr} dB SNR (noise)" in said(result) for snr in range(15, 21)), said(result)
    assert re.search(r"interval runs from (\d+ dB SNR|below the mildest strength) to \d+ dB SNR", said(result))
    assert "unconfirmed" in said(result) or task == "regress"


def test_events_are_scored_where_the_change_has_moved_them():
    def find_beep(clips, sample_rate):
        return [[Event("beep", *np.flatnonzero(abs(clip) > 0.1)[[0, -1]] / sample_rate)] for clip in clips]

    rows = [(f"{number}.wav", "beep", 1 + number / 20, 1.5 + number / 20) for number in range(12)]
    for path, _, onset, offset in rows:
        time = np.arange(32000) / 8000
        soundfile.write(path, 0.5 * np.sin(2000 * time) * (time >= onset) * (time < offset), 8000)
    table = pd.DataFrame(rows, columns=["path", "label", "onset", "offset"])
    result = library.probe(
        "shift=zeros", "shift.fraction=0.1,0.3", "task=events", data=table, predictor=find_beep, metric="event_f1"
    )
    assert result.curves.score.tolist() == [1, 1] and "+30%" in result.curves.setting[1]


def test_clips_are_taken_as_unlabelled_only_where_nothing_could_be_a_label():
    files = sorted(Path("notes").glob("*/take?.wav"))
    Path("flat").mkdir()
    for number, file in enumerate(files):
        shutil.copy(file, f"flat/{number}.wav")
    pd.DataFrame({"path": files}).to_csv("bare.csv", index=False)
    pd.DataFrame({"path": files, "note": [file.parent.name for file in files]}).to_csv("named.csv", index=False)

    def probe(path, **more):
        return said(
            library.probe(data="folder", predictor=hear_note, candidates=["gain"], **{"data.path": path}, **more)
        )

    assert (
        "No labels" in probe("flat")
        and "No labels" in probe("bare.csv")
        and "No labels" in probe("named.csv", labels=False)
    )
    assert "No labels" not in probe("named.csv", **{"data.columns.label": "note"})
    with pytest.raises(AblateError, match="labels=false"):
        probe("named.csv")


def test_one_split_can_be_scored_and_training_clips_are_named():
    files = sorted(Path("notes").glob("*/take?.wav"))
    table = pd.DataFrame(
        {"path": files, "label": [file.parent.name for file in files], "split": ["train", "test"] * 30}
    )
    every, tested = (
        library.probe(data=table, predictor=hear_note, candidates=["gain"], split=at) for at in (None, "test")
    )
    assert "30 of the clips are in the data's train split" in said(every)
    assert "train split" not in said(tested) and "Only 30 clips" in said(tested)


@pytest.mark.parametrize(
    ("predictor", "settings", "message"),
    [
        (lambda clips, rate: 1 / 0, {}, "the predictor raised ZeroDivisionError"),
        (lambda clips, rate: (1 / 0 for _ in clips), {}, "the predictor raised ZeroDivisionError"),
        (lambda clips, rate: ["note0"], {}, "returned 1 answers for 8 clips"),
        (lambda clips, rate: "note0", {}, "return a list"),
        (lambda clips, rate: None, {}, "returned None"),
        (lambda clips, rate: np.zeros((len(clips), 6)), {}, "this task takes a label"),
        (lambda clips, rate: [0.5] * len(clips), {}, "this task takes a label"),
        (lambda clips, rate: [3] * len(clips), {}, "answers 3, but the data's classes are note0"),
        (lambda clips, rate: ["a"] * len(clips), {"labels": False}, "every clean clip the same answer"),
        (lambda clips: clips, {}, r"cannot be called as predict\(clips, sample_rate\)"),
        (hear_note, {"candidates": ["specaug"]}, "changes the audio of one clip at a time"),
        (hear_note, {"split": "test"}, "names no test split"),
        (hear_note, {"max_clips": 3}, "max_clips"),
        (hear_note, {"train.epochs": 3}, "train.epochs has no effect on a predictor"),
        (hear_note, {"seeds": 3}, "a probe scores one model, once"),
        (None, {"labels": False}, "the reference model needs its own splits"),
        (None, {"trainer": hear_note}, "a probe trains no model of yours"),
    ],
)
def test_a_mistake_gets_one_clear_line_before_any_run(predictor, settings, message):
    with pytest.raises(AblateError, match=message):
        library.probe(NOTES, settings, {"predictor": predictor} if predictor else {})
    assert not Store().names()


def test_a_module_is_a_predictor_and_ones_own_transform_a_candidate():
    class Model(torch.nn.Module):
        def forward(self, clips, sample_rate):
            return hear_note(clips, sample_rate)

    silence = Foreign(lambda samples, sample_rate: 0 * samples, name="<silence>")
    result = library.probe(NOTES, predictor=Model(), candidates=[silence, "bursts"], max_clips=30)
    assert result.curves.groupby("augmentation").size().to_dict() == {"<silence>": 1, "bursts": 5}
    assert "<silence>" not in result.reports[""].files["report.html"]


def test_where_classes_are_a_semitone_apart_pitch_and_speed_change_the_labels_and_noise_does_not():
    result = library.probe(NOTES, "hydra.launcher.n_jobs=1", "train.epochs=25", candidates=["pitch", "speed", "noise"])
    for group in ("pitch", "speed"):
        assert f"{group} changes your labels: do not use it" in said(result)
    assert "noise changes" not in said(result) and "Keep noise" not in said(result)
    assert [step.name for step in result.recipe.waveform.transforms] == ["noise"]
    assert result.recipe(np.zeros(4000, np.float32), sample_rate=8000).shape == (51, 40)
    assert {run.split for run in result.records} == {"valid"}


@pytest.mark.parametrize("task", KINDS)
def test_the_reference_model_serves_every_task_and_an_untrained_one_claims_nothing(task):
    result = library.probe(DEMO, "hydra.launcher.n_jobs=1", "train.epochs=1", task=task, candidates=["speed"])
    assert not result.failed and result.curves.score.notna().tolist() == [True] * 5
    assert task == "speaker" or (result.recipe is None and "no weak point or recipe is claimed" in said(result))


def test_a_site_is_measured_alone_or_brings_its_own_recipe(ablate):
    plant(Path("shop"), high_hz=2000, snr_db=10, level_db=-45)
    alone = library.probe("data=none", site="shop")
    assert (alone.site.high_hz, alone.site.snr_db) == (pytest.approx(2000, rel=0.15), pytest.approx(10, abs=3))
    assert "<svg" in Path("results/shop-site/report.html").read_text()
    assert "give site=FOLDER" in ablate("probe", "data=none", status=2).err

    result = library.probe(DEMO, predictor=oracle("label"), candidates=["gain"], site="shop")
    assert {"bandlimit", "noise", "gain"} <= {step.name for step in result.recipe.transforms}
    assert "made to sound like the site" in said(result) and result.site.training
