"""`ablate.study`, `ablate.train` and `ablate.load`, given objects."""

import re
import sys
from functools import partial
from pathlib import Path
from threading import Lock

import numpy as np
import pandas as pd
import pytest
import soundfile
import torch

import ablate
from ablate.augment import Compose, Gain, Noise, OneOf, Transform
from ablate.designs import Singles

pytestmark = pytest.mark.usefixtures("working_folder")

HERE = {"hydra.launcher.n_jobs": 1, "conditions": None}
SMALL = {**HERE, "data.train_clips": 20, "data.held_out_clips": 10, "train.epochs": 1}


def likes_noise(transforms, seed, splits, score, bonus=0.0):
    names = {step.name for step in transforms.leaves()}
    return {"accuracy": (0.5 + bonus + 0.2 * ("noise" in names) + (seed + len(names)) ** 2 % 7 / 999, True)}


def scaling_by(factor):
    class Scale(Transform):
        def apply(self, batch, draws):
            return batch.replace(data=batch.data * factor)

    return Scale


def test_a_study_of_objects_and_names_gives_its_answer_recipe_and_tables_and_loads_again():
    result = ablate.study(SMALL, "design=pairs", candidates=[Noise(snr_db=(5, 20)), "gain"], trainer=likes_noise)
    assert "Train with noise" in result.answer
    assert "ablate train" not in result.answer + Path("results/demo/report.md").read_text()  # no words say Noise(...)
    assert result.recipe.waveform.transforms[0].snr_db == (5, 20)
    assert result.recipe.to_config() == Compose.load("results/demo/recipe.yaml").to_config()
    assert result.effects.set_index("arm").verdict["noise"] == "helps"
    assert result.interactions[["first", "second"]].values.tolist() == [["gain", "noise"]]
    assert result.confirmation.gain.item() == pytest.approx(0.2, abs=0.01)
    assert r"\toprule" in result.to_latex()
    assert "Train with noise" in re.sub("&lt;.*?&gt;", "", result._repr_html_())

    Path("results").rename("earlier")
    loaded = ablate.load("demo")
    assert loaded.answer == result.answer
    for table in ("runs", "effects", "interactions", "confirmation"):
        pd.testing.assert_frame_equal(getattr(loaded, table), getattr(result, table))
    assert not Path("results").exists()


def test_an_object_and_the_words_for_it_are_one_run():
    ablate.train(SMALL, "gain=mild", "gain.gain_db=[-3,3]", "gain.p=0.5")
    assert "(reused)" in ablate.train(SMALL, candidates=[Gain(gain_db=(-3, 3), p=0.5)]).answer


def test_classes_that_share_a_name_are_told_apart_and_each_trains_as_itself():
    def loudness(transforms, seed, splits, score):
        return {"peak": (transforms.waveform(torch.ones(100), sample_rate=8000).max(), True)}

    twice, thrice = scaling_by(2), scaling_by(3)
    assert ablate.train(SMALL, candidates=[twice()], trainer=loudness).score == 2
    result = ablate.train(SMALL, base=Compose([OneOf([thrice()])]), candidates=[twice()], trainer=loudness)
    assert result.score == 6
    assert result.recipe.waveform(torch.ones(100), sample_rate=8000).max() == 6


def test_a_trainer_is_new_when_its_arguments_change_but_not_when_it_keeps_a_log():
    log = []

    def logging_trainer(transforms, seed, splits, score, bonus):
        log.append(bonus)
        return {"accuracy": (bonus, True)}

    first = partial(logging_trainer, bonus=0.1)
    scores = [ablate.train(SMALL, trainer=each).score for each in (first, first, partial(logging_trainer, bonus=0.2))]
    assert (scores, log) == ([0.1, 0.1, 0.2], [0.1, 0.2])


def test_all_that_a_trainer_reaches_through_modules_and_files_counts(monkeypatch, working_folder):
    monkeypatch.syspath_prepend(working_folder)
    Path("rates.py").write_text("RATE = 0.1\nCALLS = []\ndef rate():\n    CALLS.append(1)\n    return RATE")
    Path("more.txt").write_text("0")

    def reading(transforms, seed, splits, score, file):
        from rates import rate

        return {"accuracy": (rate() + float(file.read_text()), True)}

    def score(*earlier):
        return ablate.train(SMALL, *earlier, trainer=partial(reading, file=Path("more.txt"))).score

    assert score() == 0.1
    sys.modules["rates"].RATE = 0.2
    assert score() == 0.2
    Path("more.txt").write_text("1")
    assert score() == 1.2
    Path("rates.py").write_text("def rate():\n    return 4")
    del sys.modules["rates"]
    assert score() == 5
    assert ablate.train(SMALL, {"trainer": partial(reading, file=Path("more.txt"))}, trainer=likes_noise).score < 1


def test_a_transform_that_was_changed_after_it_was_built_is_refused():
    class Louder(Transform):
        factor = 2

    changed = Louder()
    changed.factor = 5
    with pytest.raises(ValueError, match=r"louder\.factor"):
        ablate.train(SMALL, candidates=[changed])


def test_a_table_is_data_and_a_changed_file_is_seen_by_the_next_call():
    def write(clip, seed):
        soundfile.write(f"{clip}.wav", np.random.default_rng(seed).normal(0, 0.1, 2000), 8000)

    def count(transforms, seed, splits, score):
        return {"clips": (sum(map(len, splits.values())), True)}

    for clip in range(20):
        write(clip, seed=clip)
    table = pd.DataFrame({"path": [Path(f"{clip}.wav") for clip in range(20)], "word": [0, 1] * 10, "more": [[1]] * 20})
    settings = [HERE, {"data": table, "data.columns.label": "word", "trainer": count}]
    assert ablate.train(*settings).score == 20
    assert "(reused)" in ablate.train(*settings).answer
    write(0, seed=99)
    assert "(reused)" not in ablate.train(*settings).answer


def test_a_sweep_over_setups_keeps_them_apart_in_its_tables_and_in_mlflow():
    from mlflow import MlflowClient

    words = ["-m", "trainer.bonus=0,0.1", "name=grid"]
    result = ablate.train(SMALL, *words, trainer=likes_noise, noise=["none", "white"], seed=[0, 1])
    assert result.effects.setup.tolist() == ["trainer.bonus=0", "trainer.bonus=0.1"]
    with pytest.raises(ablate.AblateError, match="each of its setups"):
        _ = result.recipe

    client = MlflowClient(f"sqlite:///{Path('mlflow.db').absolute()}")
    runs = {run.info.run_name: run for run in client.search_runs([result.records[0].experiment_id])}
    assert len(runs) == 8 + 1
    assert sum(file.is_dir for file in client.list_artifacts(runs["report"].info.run_id)) == 2


def test_failed_runs_are_listed_and_an_error_only_if_nothing_is_left():
    def fragile(transforms, seed, splits, score, seeds):
        if seed in seeds:
            raise SystemExit("no luck")
        return {"accuracy": (0.5, True)}

    result = ablate.study(SMALL, "gain=mild", trainer=partial(fragile, seeds=[1]))
    assert {(run.seed, run.error) for run in result.failed} == {(1, "SystemExit: no luck")}
    with pytest.raises(ablate.AblateError, match="no luck"):
        ablate.study(SMALL, "gain=mild", trainer=partial(fragile, seeds=range(9)))


def test_a_design_that_never_ends_is_stopped():
    class Endless(Singles):
        def rounds(self, search):
            while True:
                yield search.question.runs(["baseline"], 1)

    with pytest.raises(ValueError, match="never end"):
        ablate.study(SMALL, "gain=mild", design=Endless, trainer=likes_noise)


@pytest.mark.parametrize(
    ("settings", "caught_as", "cause"),
    [
        ({"model": torch.nn.Linear(1, 1)}, TypeError, "give Linear itself"),
        ({"candidates": [Noise]}, TypeError, "such as Noise()"),
        ({"noise": Noise()}, TypeError, "candidates=[Noise(...)]"),
        ({"candidates": [Noise(name="baseline")]}, ValueError, "cannot be named baseline"),
        ({"trainer": likes_noise, "trainer.bonus": object()}, TypeError, "functools.partial"),
        ({"trainer": partial(likes_noise, bonus=Lock()), "hydra.launcher.n_jobs": 2}, TypeError, "n_jobs=1"),
        ({"model._target_": "nobody.Encoder"}, ImportError, "cannot import"),
        ({"candidates": []}, ValueError, "is empty"),
        ({"data": lambda **settings: [1]}, TypeError, "must return an ablate.data.Corpus"),
        ({"base": "nowhere.yaml"}, FileNotFoundError, "nowhere.yaml"),
    ],
)
def test_a_mistake_raises_our_error_which_is_also_a_built_in_one(settings, caught_as, cause):
    with pytest.raises(caught_as, match=re.escape(cause)) as raised:
        ablate.study(SMALL, "gain=mild", settings)
    assert isinstance(raised.value, ablate.AblateError)
