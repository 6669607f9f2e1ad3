import io
import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from ablate.augment import Batch, Gain, Mixup, Noise, SpecAugment, Speed, TimeMask, TimeWarp
from ablate.models import ConvEncoder
from ablate.training.draws import replay
from ablate.training.order import batches
from ablate.training.settings import Settings
from tests.training.runs import TASKS, Spy, arm, demo, run, weights_of


@pytest.mark.parametrize("kind", TASKS)
def test_each_task_beats_a_constant_guess_on_its_demo(kind):
    corpus = demo(kind, clips=100)
    task, (result, _) = TASKS[kind](corpus), run([], corpus, epochs=12)
    metric = task.default_metric
    gain = result.scores["clean"][metric] - task.chance_scores(corpus.splits["valid"])[metric]
    assert (gain if result.higher_is_better[metric] else -gain) > 0.1


def test_a_result_holds_curves_and_the_scores_of_each_condition_class_and_example():
    result, _ = run(epochs=16)
    assert result.curves["loss"][-1] < result.curves["loss"][0]
    assert [not math.isnan(score) for score in result.curves["accuracy"]] == [False, True] * 8
    assert result.curves["accuracy"][-1] == result.scores["clean"]["accuracy"]
    examples = np.load(io.BytesIO(result.files["examples.npz"]))
    for condition in ("clean", "noisy"):
        scores = result.scores[condition]
        assert np.mean(list(result.per_class[condition].values())) == pytest.approx(scores["macro_f1"])
        assert examples[f"{condition}/accuracy/numerator"].mean() == pytest.approx(scores["accuracy"])
        assert examples[f"{condition}/groups"].tolist() == [clip.speaker for clip in demo().splits["valid"].clips]


@pytest.mark.parametrize("kind", TASKS)
def test_padding_changes_no_prediction_and_no_loss(kind):
    corpus = demo(kind)
    head, labelled = TASKS[kind](corpus).head(8, balance=False).eval(), corpus.splits["train"].batch([0, 1])
    frames = 5 * torch.randn(2, 30, 8) - 5
    tight = labelled.replace(data=frames, lengths=torch.tensor([30, 30]), sample_rate=10)
    padded = tight.replace(data=torch.cat([frames, torch.zeros(2, 50, 8)], 1))
    with torch.no_grad():
        torch.testing.assert_close(head.loss(padded), head.loss(tight))
        for one, other in zip(head.predict(padded), head.predict(tight), strict=True):
            assert one == pytest.approx(other, abs=1e-5) if isinstance(one, np.ndarray) else one == other


def test_an_encoder_that_may_hear_padding_is_scored_without_any():
    class Foreign(Spy):
        ignores_padding = False

    _, *scored = run(encoder=Foreign)[1].inputs["eval"]  # the first call measures its stride
    assert sum(len(lengths) for _, lengths in scored) == 3 * len(demo().splits["valid"])
    assert all((lengths == features.shape[1]).all() for features, lengths in scored)


@pytest.mark.parametrize("kind", TASKS)
def test_divergence_is_a_failure(kind):
    with pytest.raises(FloatingPointError, match=r"diverged.*train\.learning_rate"):
        run([], demo(kind), learning_rate=1e30)


@pytest.mark.filterwarnings("error::UserWarning")
def test_masks_on_the_encoders_output_leave_its_input_alone_and_change_what_it_learns():
    (_, plain), (result, masked) = (run(each, masks_on="encoder") for each in ([], [SpecAugment.preset("keyword")]))
    assert torch.equal(masked.inputs["train"][0][0], plain.inputs["train"][0][0])
    assert not torch.equal(weights_of(masked), weights_of(plain))
    assert result.changed["specaugment"] > 0.5


def test_a_speed_up_that_leaves_too_few_frames_is_reported():
    result, _ = run([Speed(factor=2)], demo("text"), encoder=lambda bins: ConvEncoder(bins, 8, strides=[5, 5]))
    assert np.isfinite(result.curves["loss"]).all()
    assert "too few frames" in result.notes[0]


def test_mixup_is_refused_for_transcripts():
    with pytest.raises(ValueError, match="no single transcript"):
        run([Mixup()], demo("text"))


def test_inert_transforms_are_found_out():
    result, _ = run([Gain(), TimeWarp(max_frames=80), TimeMask()], normalize="clip")
    assert result.changed["gain"] == result.changed["timewarp"] == 0
    assert result.changed["timemask"] > 0.8
    assert run([Gain(gain_db=-3)])[0].changed == {"gain": 1}


def test_a_repeated_augmentation_has_a_share_of_its_own():
    assert run([Noise(p=0), Noise()])[0].changed == {"noise": 0, "noise_2": 1}


@pytest.mark.parametrize("epoch", [0, 1])
def test_any_example_can_be_replayed_with_its_mixing_partner(epoch):
    augmentations = [Speed(factor=(0.8, 1.2), p=0.5), Noise(p=0.3), Mixup(p=0.3), SpecAugment.preset("keyword")]
    result, encoder = run(augmentations)
    features, lengths = encoder.inputs["train"][2 * epoch]
    for row, example in enumerate(batches(demo().splits["train"], 10, np.random.default_rng([0, epoch]))[0]):
        draws, transforms = result.files["draws.parquet"], arm(augmentations)
        audio, again = replay(draws, demo(), transforms, epoch=epoch, example=example)
        assert isinstance(audio, Batch)
        assert audio.ids.tolist() == [example]
        assert torch.equal(again.data[0], features[row, : lengths[row]])


def test_replaying_an_epoch_that_never_ran_is_refused():
    with pytest.raises(ValueError, match="no example 0 in epoch 2"):
        replay(run()[0].files["draws.parquet"], demo(), arm(), epoch=2, example=0)


@pytest.mark.parametrize("bucketed", [False, True])
def test_an_epoch_holds_each_clip_once_and_buckets_save_padding(bucketed):
    split = replace(demo(clips=100).splits["train"], lengths=np.geomspace(1000, 100_000, 100).astype(int))
    order = batches(split, 11, np.random.default_rng(0), bucketed=bucketed)
    assert sorted(np.concatenate(order)) == list(range(100))
    assert {len(indices) for indices in order} == {10}
    padded = sum(split.lengths[indices].max() * len(indices) for indices in order)
    assert (padded < 1.5 * split.lengths.sum()) == bucketed


@pytest.mark.parametrize(
    "setting",
    [
        {"epochs": 0},
        {"batch_size": 2.5},
        {"learning_rate": "fast"},
        {"balance": "yes"},
        {"masks_on": "labels"},
        {"device": "gpu"},
        {"threads": 0},
    ],
    ids=str,
)
def test_a_wrong_setting_is_named(setting):
    with pytest.raises((ValueError, TypeError), match=f"train.{next(iter(setting))}"):
        Settings(**setting)
