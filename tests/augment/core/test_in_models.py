"""Transforms as layers: under torch.compile and checkpointing, and on features whose time axis is last."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

from ablate.augment import Batch, Compose, FreqMask, LogMel, Noise, SpecAugment, Standardize, TimeMask

pytestmark = pytest.mark.filterwarnings("error::UserWarning:ablate")


class Network(nn.Module):
    def __init__(self):
        super().__init__()
        self.front_end = Compose([Noise(), LogMel(8000, bins=8), Standardize()], seed=0)
        self.masks = SpecAugment(3, (1, 4), 1, (1, 9), 2, seed=0)
        self.scale = nn.Parameter(torch.ones(8))

    def forward(self, audio, lengths):
        features = self.front_end(Batch(audio, 8000, lengths))
        hidden = self.masks(features.replace(data=features.data * self.scale)).data
        return self.masks(hidden.tanh()).exp()


def test_a_compiled_model_gives_the_uncompiled_output_and_gradient_without_compiling_again():
    audio, lengths = torch.rand(3, 4000) - 0.5, torch.tensor([4000, 2000, 3000])
    plain, inner = Network(), Network()
    compiled = torch.compile(inner, backend="eager")
    for stance in ("default", "default", "fail_on_recompile", "fail_on_recompile"):
        with torch.compiler.set_stance(stance):
            found, expected = compiled(audio, lengths), plain(audio, lengths)
        torch.testing.assert_close(found, expected)
        (found + expected).sum().backward()
        torch.testing.assert_close(inner.scale.grad, plain.scale.grad)


def test_in_evaluation_a_model_with_masks_is_one_graph():
    model, features = nn.Sequential(Compose([SpecAugment()]), nn.Tanh()).eval(), torch.rand(2, 30, 8)
    assert torch.equal(torch.compile(model, backend="eager", fullgraph=True)(features), features.tanh())


@pytest.mark.parametrize("reentrant", [False, True])
@pytest.mark.parametrize("seed", [None, 0])
def test_checkpointing_gives_the_gradient_of_the_masks_that_were_drawn(seed, reentrant):
    mask = TimeMask(width=30, count=1, seed=seed)
    masks, outputs = Compose([mask, mask]), []
    for _ in range(3):
        features = torch.ones(1, 200, 4, requires_grad=True)
        outputs.append(checkpoint(masks, features, use_reentrant=reentrant))
        outputs[-1].sum().backward()
        assert torch.equal(features.grad, outputs[-1])
    assert len(torch.stack(outputs).unique(dim=0)) > 1


def test_checkpointing_warns_where_it_cannot_tell_which_call_is_run_again():
    mask, features = TimeMask(), torch.ones(1, 200, 4, requires_grad=True)
    two_views = sum(checkpoint(mask, features, use_reentrant=False).sum() for _ in range(2))
    with pytest.warns(UserWarning, match="gradient checkpointing runs timemask again"):
        two_views.backward()


@pytest.mark.parametrize("axis", [-1, 2])
def test_with_time_last_the_result_is_the_transposed_one(axis):
    features = torch.rand(2, 80, 3000)
    expected = SpecAugment(seed=0)(features.mT).mT
    assert torch.equal(SpecAugment(seed=0, time_axis=axis)(features), expected)
    assert torch.equal(SpecAugment(seed=0)(features, time_axis=axis), expected)
    assert torch.equal(Compose([SpecAugment(time_axis=axis)], seed=0).features(features), expected)


def test_time_may_be_last_in_one_clip_in_a_list_and_in_what_log_mel_returns(tmp_path):
    short, long = np.ones((80, 50)), np.ones((80, 300))
    mask = TimeMask(10, 1, time_axis=-1)
    assert mask(long, inplace=True) is long
    assert [(out == 0).all(axis=0).sum() for out in (long, *mask([short, np.ones((80, 70))]))] == [10, 10, 10]
    Compose([LogMel(bins=40), FreqMask()], time_axis=-1).save(tmp_path / "recipe.yaml")
    assert Compose.load(tmp_path / "recipe.yaml")(np.zeros((3, 16000))).shape == (3, 40, 101)


@pytest.mark.parametrize("shape", [(2, 80, 3000), (128, 3000), (1, 64, 101)])
def test_a_shape_that_seems_to_have_time_last_raises_a_warning(shape):
    with pytest.warns(UserWarning, match="time_axis=-1"):
        FreqMask()(torch.ones(shape))
    FreqMask(time_axis=-2)(torch.ones(shape))


def test_hidden_states_and_linear_spectra_raise_no_warning_but_a_batch_with_time_last_does():
    for shape in ((2, 80, 768), (2, 128, 257), (2, 3000, 80), (2, 49, 3000)):
        assert FreqMask()(torch.ones(shape)).shape == shape
    with pytest.warns(UserWarning, match="read as 80 frames of 3000 bins"):
        Batch(torch.ones(2, 80, 3000), 100)
