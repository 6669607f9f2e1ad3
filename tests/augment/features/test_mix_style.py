import torch

from ablate.augment import Batch, MixStyle


def test_each_bins_statistics_are_blended_and_the_pattern_and_the_labels_stay():
    random = torch.Generator().manual_seed(0)
    spread, mean = 0.5 + torch.rand(4, 1, 8, generator=random), 5 * torch.randn(4, 1, 8, generator=random)
    data = torch.randn(4, 50, 8, generator=random) * spread + mean
    batch = Batch(data, 100, lengths=[50, 20, 35, 9], labels=torch.eye(4), transcripts=list("abcd"))
    out = MixStyle(alpha=2, seed=0)(batch)
    drawn = out.draws["mixstyle"]
    for row, (partner, weight) in enumerate(zip(drawn["partner"], drawn["weight"], strict=True)):
        own, other = data[row, : batch.sizes[row]], data[partner, : batch.sizes[partner]]
        mean, spread = (weight * of(own, 0) + (1 - weight) * of(other, 0) for of in (torch.mean, torch.std))
        expected = (own - own.mean(0)) / own.std(0) * spread + mean
        torch.testing.assert_close(out.data[row, : len(own)], expected, atol=1e-4, rtol=0)
    assert torch.equal(out.labels, batch.labels) and out.transcripts == batch.transcripts


def test_no_gradient_flows_to_the_partner():
    data = torch.randn(2, 30, 4, requires_grad=True)
    MixStyle(alpha=100)(data)[0].sum().backward()
    assert (data.grad[0] > 0).all() and not data.grad[1].any()
