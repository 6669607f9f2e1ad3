"""Stored runs are reused by their keys, so the same key must go on giving the same result.

If a draw, a score or a default changes on purpose, raise `ablate.training.VERSION` and update golden.json.
"""

import json
from pathlib import Path

import numpy as np
import pytest
import soundfile
import torch
import yaml

from ablate.augment import Batch, from_config
from ablate.experiment.identity import defaults_of
from ablate.tracking import Store

GOLDEN = json.loads(Path(__file__).with_name("golden.json").read_text())
CONF = Path(__file__).parents[2] / "conf"
EXACT_DATA = ["data=folder", "data.path=clips", "conditions.noisy=null", "conditions.reverberant=null"]


def write_clips():
    """Whole numbers only, so that every processor writes the same files."""
    for label in range(2):
        Path(f"clips/{label}").mkdir(parents=True)
        for clip in range(8):
            ramp = np.arange(2000) * (301 + 1000 * label + 7 * clip) % 16001 - 8000
            soundfile.write(f"clips/{label}/{clip}.wav", ramp.astype(np.int16), 8000)


def drawn(option):
    transform = from_config(yaml.safe_load((CONF / f"{option}.yaml").read_text()) | {"seed": 7, "p": 1})
    shape = (3, 4000) if transform.domain == "waveform" else (3, 200, 40)
    data = torch.from_numpy(np.random.default_rng(0).normal(0, 0.1, shape)).float()
    out = transform(Batch(data, 8000 if transform.domain == "waveform" else 100))
    (draws,) = out.draws.values()
    numbers = {key: values.ravel().tolist() for key, values in draws.items() if values.dtype.kind in "iuf"}
    return {**numbers, "output": out.data.abs().flatten(1).mean(1).tolist()}


def trained(ablate, words):
    ablate("train", *words, "name=golden")
    (run,) = Store().runs("golden")
    return run


@pytest.mark.parametrize("option", GOLDEN["draws"])
def test_a_seed_gives_the_draws_and_the_output_that_it_always_gave(option):
    found = drawn(option)
    for key, values in GOLDEN["draws"][option].items():
        assert found[key] == pytest.approx(values, rel=1e-4, nan_ok=True), key


@pytest.mark.parametrize("words", GOLDEN["keys"])
def test_a_run_keeps_its_key(ablate, words):
    write_clips()
    run = trained(ablate, [*EXACT_DATA, *words.split()])
    assert {"data": run.data, "key": run.key} == GOLDEN["keys"][words]


def test_no_default_changes_since_keys_leave_defaults_out():
    for target, golden in GOLDEN["defaults"].items():
        assert {key: repr(defaults_of(target)[key]) for key in golden} == golden, target


@pytest.mark.parametrize("words", GOLDEN["runs"])
def test_a_seed_gives_the_losses_and_scores_that_it_always_gave(ablate, words):
    run, golden = trained(ablate, words.split()), GOLDEN["runs"][words]
    assert run.curves["loss"] == pytest.approx(golden["loss"], rel=2e-3)  # processors round differently
    for condition, scores in golden["scores"].items():
        assert run.scores[condition] == pytest.approx(scores, abs=0.051)  # one of the 20 clips
