import importlib

import pytest

from ablate import augment

# Every module of the first release, with a name that it defined.
RELEASED = """
background.Background batch.Batch cache.remembered changes.changed_shares clips.collect compose.Compose config.build
features.LogMel features.Normalize features.Standardize gain.Gain kaldi.KaldiFbank mixing.Mixup noise.Noise
paddlespeech.load paddlespeech.configs.translate paddlespeech.translators.specaug parameters.number pitch.Pitch
randomness.Random recipes.to_yaml resample.resample reverb.Reverb rooms.SyntheticRoom rows.put_rows shift.Shift
sources.Recordings specaugment.PRESETS speed.Speed tempo.Tempo transform.Transform wsola.stretch
"""


@pytest.mark.parametrize("path", RELEASED.split())
def test_an_old_path_imports_and_is_an_attribute(path):
    module, _, name = f"ablate.augment.{path}".rpartition(".")
    imported = getattr(importlib.import_module(module), name)
    assert imported is eval(path, vars(augment))
    assert name not in augment.__all__ or imported is getattr(augment, name)


def test_an_old_target_builds_and_is_saved_under_the_public_name():
    noise = augment.from_config({"_target_": "ablate.augment.noise.Noise"})
    assert type(noise) is augment.Noise
    assert noise.to_config()["_target_"] == "ablate.augment.Noise"
