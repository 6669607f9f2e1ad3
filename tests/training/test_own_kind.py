"""A kind of label and a task that live outside ablate."""

import json
import pickle
from types import MappingProxyType

import numpy as np
import pytest
import soundfile
from torch import nn

from ablate import tasks
from ablate.augment import Compose, Gain, Mixup
from ablate.data import Kind, build_conditions, condition_files, load_demo, load_files
from ablate.errors import InputError
from ablate.models import ConvEncoder
from ablate.preview import export, write_page
from ablate.training.reference import ReferenceTrainer
from ablate.training.settings import Settings
from tests.training.runs import arm, demo

OCTAVE = Kind("octave")


class LinearHead(tasks.Head):
    def __init__(self, width):
        super().__init__()
        self.output = nn.Linear(width, 1)

    def forward(self, encoded):
        return self.output(encoded.data.sum(1) / encoded.lengths[:, None])

    def loss(self, encoded):
        return nn.functional.mse_loss(self(encoded), encoded.labels)

    def predict(self, encoded):
        return self(encoded)[:, 0].tolist()


class Regress(tasks.Task):
    kind = OCTAVE
    metrics = MappingProxyType({"error": False})
    default_metric = "error"

    def head(self, width, balance):
        return LinearHead(width)

    def score(self, predictions, split):
        errors = np.abs(np.subtract(predictions, [clip.value for clip in split.clips]))
        return tasks.Evaluation({"error": tasks.Tally.of(errors, np.ones(len(split)))})

    def constant_guesses(self, split):
        return [np.median([clip.value for clip in split.clips])]


def tones(folder, octaves, column="octave"):
    """A manifest of tones, each labelled with its octaves above 800 Hz."""
    folder.mkdir(exist_ok=True)
    for row, octave in enumerate(octaves):
        soundfile.write(folder / f"{row}.wav", 0.3 * np.sin(2 * np.pi * 0.1 * 2**octave * np.arange(1600)), 8000)
    (folder / "tones.csv").write_text("\n".join([f"path,{column}", *(f"{n}.wav,{o}" for n, o in enumerate(octaves))]))
    return folder / "tones.csv"


def test_a_number_for_each_clip_is_read_learnt_and_scored_in_every_condition(tmp_path):
    corpus = load_files(tones(tmp_path, np.linspace(-1, 1, 60)), kind=Regress.kind)
    field = tones(tmp_path / "field", [-0.81, -0.72, 0.73, 0.84], column="height")
    specs = {"field": {"path": field, "columns": {"octave": "height"}}}
    conditions = build_conditions(corpus, specs, "valid", kind=Regress.kind)
    trainer = ReferenceTrainer(Regress(corpus), ConvEncoder, Settings(epochs=12, batch_size=8, device="cpu"))
    scores = trainer.train(corpus, conditions, arm([Mixup()], corpus), seed=0, split="valid").scores
    assert scores["clean"]["error"] < trainer.chance_scores(conditions["clean"])["error"] / 2
    assert set(scores) == {"clean", "field"}
    assert len(condition_files(specs)) == 4


def test_its_labels_are_part_of_the_corpus_and_are_shown_and_exported(tmp_path):
    table = tones(tmp_path, [0.125 * step for step in range(1, 9)])
    corpus = load_files(table, kind=OCTAVE)
    values = [clip.value for clip in corpus.splits["train"].clips]
    export(corpus, [Compose([Gain()], seed=0)], tmp_path / "out")
    rows = map(json.loads, (tmp_path / "out/manifest.jsonl").read_text().splitlines())
    assert sorted(row["octave"] for row in rows) == values
    write_page(corpus, arm([Gain()], corpus), tmp_path / "page.html")
    assert f"s: {values[0]}<" in (tmp_path / "page.html").read_text()

    table.write_text(table.read_text().replace("0.125", "0.126"))
    assert load_files(table, kind=OCTAVE).fingerprint != corpus.fingerprint


def test_data_that_lacks_the_kind_says_so(tmp_path):
    table = tones(tmp_path, [0, 1], column="height")
    with pytest.raises(InputError, match="The demo has no octave labels"):
        load_demo(kind=OCTAVE)
    with pytest.raises(InputError, match="gives no octave labels"):
        load_files(tmp_path, kind=OCTAVE)
    with pytest.raises(InputError, match=r"data\.columns\.octave=NAME"):
        load_files(table, kind=OCTAVE)


def test_a_kind_is_also_its_name_and_reaches_another_process_whole():
    split = pickle.loads(pickle.dumps(demo().splits["train"]))
    assert tasks.Classify.kind == split.kind == "label"
    assert split.batch([0]).labels.argmax() == split.classes.index(split.clips[0].label)
