import copy

import pytest
import torch

from ablate.training.optimizer import LARGEST_GRADIENT, Optimizer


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
