import shutil

import numpy as np
import soundfile

from ablate.augment import Noise
from ablate.experiment.identity import by_content, of_transform


def test_noise_is_known_by_its_content_and_not_by_its_path(tmp_path):
    (tmp_path / "here").mkdir()
    hum, hiss = np.random.default_rng(0).normal(0, 0.1, (2, 8000))
    soundfile.write(tmp_path / "here/noise.wav", hum, 8000)
    shutil.copytree(tmp_path / "here", tmp_path / "there")
    known = of_transform(Noise(source=tmp_path / "here"))
    assert of_transform(Noise(source=tmp_path / "there")) == known
    soundfile.write(tmp_path / "here/noise.wav", hiss, 8000)
    assert of_transform(Noise(source=tmp_path / "here")) != known


def test_a_setting_counts_by_its_value_and_not_by_its_spelling():
    assert of_transform(Noise(snr_db=[5, 15], p=1)) == of_transform(Noise(snr_db=(5.0, 15.0), p=1.0))
    assert of_transform(Noise(snr_db=[5, 15])) != of_transform(Noise(snr_db=[5, 16]))


def test_a_new_argument_at_its_default_and_a_moved_class_of_ours_change_nothing():
    known = by_content({"_target_": "ablate.models.ConvEncoder", "channels": 8})
    assert by_content({"_target_": "ablate.models.ConvEncoder", "channels": 8, "kernel": 5}) == known
    assert by_content({"_target_": "ablate.models.ConvEncoder", "channels": 8, "kernel": 3}) != known


def test_the_same_files_in_other_shares_are_another_noise(tmp_path):
    for number, folder in enumerate("abb"):
        (tmp_path / folder).mkdir(exist_ok=True)
        soundfile.write(tmp_path / folder / f"{number}.wav", np.random.default_rng(number).normal(0, 0.1, 800), 8000)
    by_file = of_transform(Noise(source=tmp_path))
    assert of_transform(Noise(source=[tmp_path])) == by_file
    assert of_transform(Noise(source=[tmp_path / "a", tmp_path / "b"])) != by_file


def test_a_file_that_the_users_argument_names_counts_by_its_content(tmp_path):
    def with_settings(file, text):
        (tmp_path / file).write_text(text)
        return by_content({"_target_": "json.loads", "settings": {"file": str(tmp_path / file)}})

    assert with_settings("a", "rate: 1") == with_settings("b", "rate: 1") != with_settings("a", "rate: 2")
