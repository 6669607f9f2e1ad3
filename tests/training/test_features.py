"""Stored features outlive a study, and must never be served for other audio or other code."""

from pathlib import Path

import numpy as np
import pytest

from ablate.augment import Compose, LogMel, Stage, Transform
from ablate.training.features import Features
from tests.training.runs import demo


def scaling(factor_of):
    """A new class under the same name each time, as when a notebook's cell is run again."""

    class Scale(Transform):
        stage, preprocessing = Stage.NORMALIZE, True

        def __init__(self, file, **common):
            super().__init__(**common)
            self.file = file

        def apply(self, batch, draws):
            return batch.replace(data=batch.data * factor_of(self.file))

    return Scale


def level(step):
    features = Features(demo().splits["valid"], Compose([step, LogMel(8000, 8)]))
    return features.clean(np.arange(1)).data.max().item()


def test_a_transform_that_is_defined_anew_gets_new_features():
    assert level(scaling(lambda file: 10)("")) == pytest.approx(level(scaling(lambda file: 1)("")) + 4.605, abs=0.01)


def test_so_does_one_whose_file_has_changed_or_lies_in_another_working_folder(tmp_path, monkeypatch):
    step, levels = scaling(lambda file: float(Path(file).read_text()))("factor.txt"), []
    for folder, factor in [("a", "1"), ("a", "10"), ("b", "20")]:
        (tmp_path / folder).mkdir(exist_ok=True)
        monkeypatch.chdir(tmp_path / folder)
        Path("factor.txt").write_text(factor)
        levels.append(level(step))
    assert levels[0] < levels[1] < levels[2]
