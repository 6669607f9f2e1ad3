import copy
import json
import random
import warnings

import audiomentations as am
import numpy as np
import pytest
import soundfile
import torch

from ablate.augment import Batch, Compose, Event, Foreign, from_config
from ablate.errors import InputError

AUDIO = torch.from_numpy(np.random.default_rng(0).normal(0, 0.1, (6, 4000))).float()


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def batch(**labels):
    return Batch(AUDIO.clone(), 8000, ids=range(6), epoch=0, **labels)


def every_generator(samples, sample_rate):
    samples *= random.random() + np.random.rand() + torch.rand(()).item()
    return samples


def theirs():
    noise = am.OneOf([am.AddGaussianSNR(p=1), am.PolarityInversion(p=1)], weights=[2, 1])
    return am.Compose([am.Gain(-6, -1, p=1), noise, am.SomeOf((0, 1), [am.ClippingDistortion(p=1)])], p=0.7)


def test_it_repeats_and_leaves_the_input_and_the_global_generators_alone():
    def next_numbers(between):
        random.seed(1), np.random.seed(1), torch.manual_seed(1)
        between()
        return random.random(), np.random.rand(), torch.rand(()).item()

    given, transform = batch(), Foreign(every_generator, p=0.5, seed=3)
    assert next_numbers(lambda: transform(given)) == next_numbers(lambda: None)
    out = transform(given)
    applied = out.draws["every_generator"]["applied"]
    assert torch.equal(given.data, AUDIO) and 0 < applied.sum() < 6
    assert (out.data != AUDIO).any(1).tolist() == applied.tolist()
    assert torch.equal(transform(given.select([4, 2])).data, out.data[[4, 2]])
    assert torch.equal(Foreign(every_generator, seed=9).replay(given, out.draws).data, out.data)


def test_the_record_holds_what_audiomentations_drew_for_each_clip():
    out = Foreign(am.Compose([am.Gain(-6, -1, p=1)], p=0.5), seed=0)(Batch(AUDIO.repeat(5, 1), 8000))
    drawn = [json.loads(text or "{}") for text in out.draws["compose"]["parameters"]]
    gains = [each["Gain"]["amplitude_ratio"] if each else 1 for each in drawn]
    assert 1 in gains and len(set(gains)) > 2
    torch.testing.assert_close(out.data, AUDIO.repeat(5, 1) * torch.tensor(gains)[:, None].float())


def test_a_pipeline_is_the_same_from_a_recipe_and_from_hydras_yaml():
    recipe = Compose([Foreign(theirs())], seed=0)
    recipe.save("recipe.yaml")
    assert torch.equal(Compose.load("recipe.yaml")(batch()).data, recipe(batch()).data)
    gain = {"_target_": "audiomentations.Gain", "min_gain_db": 6.0206, "max_gain_db": 6.0206, "p": 1}
    doubled = from_config({"_target_": "audiomentations.Compose", "transforms": [gain], "name": "mine"})
    torch.testing.assert_close(doubled(batch()).data, 2 * AUDIO)
    assert doubled.in_words() == "audiomentations' Compose([Gain(min_gain_db=6.0206, max_gain_db=6.0206, p=1)])"


def test_every_class_of_theirs_is_rebuilt_with_the_same_state():
    soundfile.write("noise.wav", AUDIO[0].numpy(), 8000)
    needed = {"sounds_path": "noise.wav", "ir_path": "noise.wav"}
    saved = []
    for cls in [cls for cls in vars(am).values() if isinstance(cls, type)]:
        try:
            with warnings.catch_warnings(action="ignore"):
                given = cls(**{key: needed[key] for key in needed if key in cls.__init__.__code__.co_varnames})
        except (TypeError, AssertionError, ValueError):
            continue
        rebuilt = from_config(Foreign(given).to_config()).callable
        plain = {key: value for key, value in vars(given).items() if isinstance(value, int | float | str | None)}
        assert {key: getattr(rebuilt, key) for key in plain} == plain, cls
        assert rebuilt is not given, cls
        saved.append(cls)
    assert len(saved) > 30
    assert [file.name for file in Foreign(am.AddBackgroundNoise("noise.wav")).source_files()] == ["noise.wav"]


def test_a_transform_of_the_noise_is_saved_with_its_files():
    soundfile.write("noise.wav", AUDIO[0].numpy(), 8000)
    soundfile.write("room.wav", AUDIO[1].numpy(), 8000)
    noise = am.AddBackgroundNoise(["noise.wav"], noise_transform=am.ApplyImpulseResponse("room.wav", p=1), p=1)
    Compose([Foreign(noise)]).save("recipe.yaml")
    (loaded,) = Compose.load("recipe.yaml").transforms
    assert loaded.callable is not noise and loaded.callable.noise_transform.ir_path == "room.wav"
    assert [file.name for file in loaded.source_files()] == ["noise.wav", "room.wav"]
    assert "noise_transform=ApplyImpulseResponse(" in loaded.in_words()


def test_a_copy_is_rebuilt_around_its_own_function():
    copied = copy.deepcopy(Foreign(am.Lambda(every_generator)))
    assert copied.at_strength(0.5).callable is copied.callable


def test_strength_raises_the_share_of_clips():
    assert Foreign(am.Gain(p=0.3)).at_strength(2).callable.p == 0.6
    assert Foreign(lambda samples, rate: -samples, p=0.3).at_strength(2).p == 0.6


def test_a_change_of_length_is_followed_but_refused_where_labels_have_times():
    halve = Foreign(lambda samples, rate: samples[::2])
    assert halve(batch()).sizes.tolist() == [2000] * 6
    timed = batch(events=[[Event("dog", 0.1, 0.2)]] * 6)
    with pytest.raises(InputError, match="changes the length"):
        halve(timed)
    with pytest.raises(InputError, match="Shift moves the sound"):
        Foreign(am.Compose([am.Shift()]))(timed)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda samples, rate: None, "must return a clip"),
        (lambda samples, rate: (samples, rate), "a clip alone"),
        (lambda samples, rate: samples * np.nan, "finite floats"),
        ("nowhere.hiss", "cannot import"),
        ({"class": "subprocess.Popen"}, "unknown audiomentations class"),
        ({"class": "audiomentations.Gain", "min_gain": 3}, "did you mean 'min_gain_db'"),
    ],
)
def test_mistakes_are_named(function, message):
    with pytest.raises(InputError, match=message):
        Foreign(function)(batch())
