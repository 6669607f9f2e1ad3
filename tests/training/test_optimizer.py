import copy

import pytest
import torch

from ablate.training.optimizer import LARGEST_GRADIENT, MOMENTUM, Optimizer, orthogonalised


@pytest.mark.parametrize("factor", [1, 10])
def test_it_is_torchs_adamw_after_clipping_and_skips_what_has_no_gradient(factor):
    torch.manual_seed(0)
    ours = torch.nn.ModuleList(torch.nn.Linear(4, 4) for _ in range(3))
    ours[0].bias.requires_grad = False
    theirs = copy.deepcopy(ours)
    optimizer = Optimizer([(ours[:2].parameters(), 1), (ours[2].parameters(), factor)], weight_decay=0.05)
    groups = [{"params": theirs[:2].parameters()}, {"params": theirs[2].parameters(), "lr": 0.01 * factor}]
    reference = torch.optim.AdamW(groups, lr=0.01, weight_decay=0.05)
    for step, level in enumerate([0.1, 100, 1, 30, 0.01]):
        inputs = level * torch.randn(8, 4)
        for first, sometimes, head in (ours, theirs):
            head(sometimes(first(inputs)) if step % 2 else first(inputs)).square().mean().backward()
        optimizer.step(0.01)
        torch.nn.utils.clip_grad_norm_(theirs.parameters(), LARGEST_GRADIENT)
        reference.step()
        reference.zero_grad()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())


@pytest.mark.skipif(not hasattr(torch.optim, "Muon"), reason="this torch has no Muon to compare with")
def test_filters_move_as_under_torchs_muon():
    torch.manual_seed(0)
    ours = torch.nn.Sequential(torch.nn.Linear(40, 8, bias=False), torch.nn.Linear(8, 8, bias=False))
    theirs, start = copy.deepcopy(ours), copy.deepcopy(ours)
    optimizer = Optimizer([(ours.parameters(), 1)], weight_decay=0.05, filters=list(ours.parameters()))
    settings = {"lr": 0.01, "weight_decay": 0.05, "momentum": MOMENTUM, "adjust_lr_fn": "match_rms_adamw"}
    reference = torch.optim.Muon(theirs.parameters(), **settings)
    for inputs in torch.randn(5, 64, 40):
        for model in (ours, theirs):
            model(inputs).square().mean().backward()
        optimizer.step(0.01)
        reference.step()
        reference.zero_grad()
    for mine, other, first in zip(ours.parameters(), theirs.parameters(), start.parameters(), strict=True):
        assert (mine - other).norm() < 0.1 * (other - first).norm()  # theirs rounds to bfloat16


@pytest.mark.parametrize("scale", [0, 1e-12, 1, 1e12])
def test_a_gradient_of_low_rank_or_any_size_gives_a_bounded_step(scale):
    torch.manual_seed(0)
    [step] = orthogonalised([scale * torch.randn(64, 2) @ torch.randn(2, 320)])
    assert torch.linalg.svdvals(step).max() < 1.3
