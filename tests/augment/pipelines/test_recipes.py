import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
import torch

from ablate.augment import Batch, Choice, Compose, Gain, LogMel, Noise, OneOf, Reverb, SpecAugment, Speed, Standardize
from tests.augment.tones import hiss, write

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
AUDIO = np.random.default_rng(0).uniform(-0.1, 0.1, (4, 4000)).astype(np.float32)
FORMAT_1 = """\
format: 1
tested_with: {sample_rate: 8000, bins: 40, window_ms: 25, hop_ms: 20}
transforms:
- {_target_: ablate.augment.Speed, factor: 0.9|1.1, p: 1.0}
- _target_: ablate.augment.Noise
  snr_db: [5, 15]
  p: 0.6
- {_target_: ablate.augment.LogMel, sample_rate: 8000, bins: 40, window_ms: 25, hop_ms: 20, p: 1.0}
- {_target_: ablate.augment.FreqMask, count: 1}
"""


@pytest.fixture(autouse=True)
def _project_with_noises(tmp_path, monkeypatch):
    for folder in ("project/noises", "other noises"):
        (tmp_path / folder).mkdir(parents=True)
        soundfile.write(tmp_path / folder / "hum.wav", AUDIO[0], 8000)
    monkeypatch.chdir(tmp_path / "project")


def load(text, encoding="utf-8"):
    Path("recipe.yaml").write_text(text, encoding=encoding)
    return Compose.load("recipe.yaml")


def test_a_saved_recipe_gives_the_same_output():
    waveform = [Speed(Choice(0.9, 1.1)), OneOf([Noise(source=Path("noises")), Reverb()], [2, 1]), Gain(p=0.5)]
    recipe = Compose([*waveform, LogMel(8000, 40), Standardize([1] * 40, [2] * 40), SpecAugment()], seed=7)
    recipe.save("results/digits/recipe.yaml")
    batch = Batch(AUDIO, 8000, ids=range(4), epoch=1)
    assert torch.equal(Compose.load("results/digits/recipe.yaml")(batch).data, recipe(batch).data)
    assert not torch.equal(Compose.load("results/digits/recipe.yaml", seed=8)(batch).data, recipe(batch).data)
    assert [path.name for path in Path("results/digits").iterdir()] == ["recipe.yaml"]


def test_the_baseline_is_a_recipe_too():
    Compose([]).save("baseline.yaml")
    assert Compose.load("baseline.yaml")(AUDIO, sample_rate=8000) is AUDIO


@pytest.mark.parametrize(
    ("text", "encoding"),
    [(FORMAT_1, "utf-8"), (FORMAT_1, "utf-8-sig"), (FORMAT_1, "utf-16"), (FORMAT_1.replace("\n", "\r\n\r\n"), "utf-8")],
    ids=["plain", "BOM", "UTF-16", "CRLF and empty lines"],
)
def test_format_1_opens_however_an_editor_saved_it(text, encoding):
    speed, noise, log_mel, mask = load(text, encoding).transforms
    assert (speed.factor, noise.snr_db, noise.p, log_mel.hop_ms, mask.count) == (Choice(0.9, 1.1), (5, 15), 0.6, 20, 1)


def test_a_recipe_records_the_rate_and_features_of_its_front_end():
    text = Compose([Gain(), LogMel(8000, 40, hop_ms=20)]).to_yaml(Path())
    assert text.splitlines()[:2] == FORMAT_1.splitlines()[:2]


def test_input_as_it_was_tested_raises_no_warning():
    recipe = load(FORMAT_1)
    assert recipe(AUDIO[0]).shape[1] == 40
    assert recipe.waveform(AUDIO[0], sample_rate=8000).ndim == 1
    assert recipe.features(np.ones((50, 40))).shape == (50, 40)


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda recipe: recipe(AUDIO, sample_rate=16000), "sample_rate=8000, not 16000"),
        (lambda recipe: recipe.waveform(AUDIO, sample_rate=16000), "sample_rate=8000, not 16000"),
        (lambda recipe: recipe.features(np.ones((50, 80))), "bins=40, not 80"),
        (lambda recipe: recipe.features(np.ones((50, 40)), sample_rate=100), "hop_ms=20, not 10"),
    ],
)
def test_another_rate_or_other_features_raise_one_warning(use, message):
    with pytest.warns(UserWarning, match=message) as caught:
        use(load(FORMAT_1))
    assert len(caught) == 1


def test_a_relative_source_moves_with_the_project_and_is_found_from_any_folder(tmp_path, monkeypatch):
    Compose([Noise(source="noises")]).save("results/digits/recipe.yaml")
    monkeypatch.chdir(tmp_path)
    shutil.move("project", "moved")
    assert Compose.load("moved/results/digits/recipe.yaml").source_files() == [tmp_path / "moved/noises/hum.wav"]


def test_sources_are_overridden_by_name_and_a_missing_one_says_so(tmp_path):
    Compose([Noise(), OneOf([Noise(source="noises"), Gain()])]).save("recipe.yaml")
    shutil.rmtree("noises")
    with pytest.raises(FileNotFoundError, match=r"recipe.yaml: .*noises.*sources="):
        Compose.load("recipe.yaml")
    recipe = Compose.load("recipe.yaml", sources={"noise_2": tmp_path / "other noises"})
    assert [leaf.source_files() for leaf in recipe.leaves()] == [[], [tmp_path / "other noises/hum.wav"], []]
    with pytest.raises(ValueError, match="'nois': did you mean 'noise'"):
        Compose.load("recipe.yaml", sources={"nois": "x"})


def test_a_source_can_be_given_to_a_transform_that_names_none():
    load(FORMAT_1)
    assert Compose.load("recipe.yaml", sources={"noise": "noises"}).source_files() == [Path.cwd() / "noises/hum.wav"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format: 1", "format: 2", "has format 2.*upgrade"),
        ("tested_with", "tested", "'tested': did you mean 'tested_with'"),
        ("hop_ms: 20}", "hop: 20}", "'hop': did you mean 'hop_ms'"),
        ("snr_db", "SNR_dB", "'SNR_dB': did you mean 'snr_db'"),
        ("[5, 15]", "[15, 5]", "snr_db has its bounds reversed"),
        ("p: 0.6", "p: 0,6", "p must be a single number"),
        ("[5, 15]", "[5, 15", "cannot be read.*line"),
        ("ablate.augment.Noise", "os.getcwd", "os.getcwd is not a transform"),
        (FORMAT_1, "", "neither a recipe"),
    ],
)
def test_a_mistake_in_the_file_is_named_with_the_file(old, new, message):
    with pytest.raises(ValueError, match=rf"recipe\.yaml.*{message}"):
        load(FORMAT_1.replace(old, new, 1))


def test_an_alias_is_a_member_of_its_own_with_the_same_source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for path in ("study/hum.wav", "other.wav"):
        write(tmp_path / path, hiss(100))
    recipe = tmp_path / "study/recipe.yaml"
    recipe.write_text("transforms: [&noise {_target_: ablate.augment.Noise, source: hum.wav}, *noise, *noise]")
    loaded = Compose.load("study/recipe.yaml", sources={"noise_3": "other.wav"})
    assert [path.name for path in loaded.source_files()] == ["hum.wav", "hum.wav", "other.wav"]
