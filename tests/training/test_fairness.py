"""Arms differ in augmentation alone."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
import torch
import yaml

from ablate.augment import DropChannels, Gain, Mixup, Noise, Polarity, SpecAugment, Speed, SwapChannels, from_config
from ablate.training.draws import replay
from tests.training.runs import arm, demo, run, weights_of

CONF = Path(__file__).parents[2] / "conf"
OPTIONS = sorted(
    path for path in CONF.glob("*/*.yaml") if "\n_target_: ablate.augment." in path.read_text() and path.stem != "site"
)


def table_of(result):
    return pd.read_parquet(io.BytesIO(result.files["draws.parquet"]))


def same(inputs, others):
    return [torch.equal(one[0], other[0]) for one, other in zip(inputs, others, strict=True)]


@pytest.fixture(scope="module")
def long_clips():
    """Long enough for the widest warp."""
    return demo("events", clips=10)


@pytest.fixture(scope="module")
def baseline(long_clips):
    return run([], long_clips, epochs=1)[1]


@pytest.fixture(params=OPTIONS, ids=lambda path: f"{path.parent.name}={path.stem}")
def option(request, tmp_path):
    config = yaml.safe_load(request.param.read_text())
    if config.get("source") == "???":
        config["source"] = str(tmp_path / "burst.wav")
        soundfile.write(config["source"], np.random.default_rng(0).normal(0, 0.2, 800) * np.logspace(0, -2, 800), 8000)
    return config


def test_a_shipped_option_changes_the_models_input_as_its_draws_record(option, long_clips, baseline):
    transform = from_config(option | {"p": 1})
    result, encoder = run([transform], long_clips, epochs=1)
    if isinstance(transform, DropChannels | Polarity | SwapChannels):  # the log-mel of one channel cannot show these
        assert result.changed[transform.name] == 0
        return
    assert not any(same(encoder.inputs["train"], baseline.inputs["train"]))
    assert result.changed[transform.name] >= 0.3

    [(features, lengths)], example = encoder.inputs["train"], table_of(result)["example"][3]
    transforms = arm([transform], long_clips, seed=99)
    _, again = replay(result.files["draws.parquet"], long_clips, transforms, epoch=0, example=example)
    assert torch.equal(again.data[0], features[3, : lengths[3]])


def test_a_shipped_option_at_p_0_gives_the_baselines_weights(option, long_clips, baseline):
    transform = from_config(option | {"p": 0})
    result, encoder = run([transform], long_clips, epochs=1)
    assert torch.equal(weights_of(encoder), weights_of(baseline))
    assert result.changed == {transform.name: 0}


@pytest.mark.parametrize("kind", ["label", "text"])
def test_arms_share_initial_weights_and_batch_order_and_seeds_do_not(kind):
    settings = [([], 0), ([Speed(), Noise(), SpecAugment()], 0), ([], 1)]
    results, encoders = zip(*(run(each, demo(kind), seed=seed) for each, seed in settings), strict=True)
    orders = [table_of(result)[["epoch", "step", "example"]] for result in results]
    assert orders[0].equals(orders[1])
    assert torch.equal(encoders[0].initial, encoders[1].initial)
    assert not orders[0].equals(orders[2])
    assert not torch.equal(encoders[0].initial, encoders[2].initial)


def test_arms_are_validated_on_identical_tensors():
    plain, augmented = (run(each)[1].inputs["eval"] for each in ([], [Speed(), Noise(), Mixup(), SpecAugment()]))
    assert len(plain) >= 3
    assert all(same(plain, augmented))


def test_adding_gain_leaves_the_noise_as_it_was():
    alone, with_gain = (table_of(run(each)[0]) for each in ([Noise(p=0.6)], [Noise(p=0.6), Gain()]))
    assert alone["noise.snr_db"].nunique() > 10
    assert alone.equals(with_gain[alone.columns])


def test_a_run_repeats_exactly_whatever_the_number_of_threads():
    before, weights = torch.get_num_threads(), []
    try:
        for threads in (1, 3):
            torch.set_num_threads(threads)
            weights.append(weights_of(run([Speed(), Noise()], demo("events"))[1]))
            assert torch.get_num_threads() == threads
    finally:
        torch.set_num_threads(before)
    assert torch.equal(*weights)


def test_a_run_leaves_the_global_generator_alone():
    before = torch.get_rng_state()
    run([Noise()])
    assert torch.equal(torch.get_rng_state(), before)
