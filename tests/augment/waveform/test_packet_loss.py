import numpy as np
import pytest
import torch

from ablate.augment import Batch, Event, PacketLoss


@pytest.mark.parametrize(("loss", "burst", "mean_run"), [(0.1, 4, 4), (0.3, 2, 2), (0.2, 1, 1 / 0.8)])
def test_whole_packets_are_lost_at_the_given_share_and_in_runs_of_the_given_length(loss, burst, mean_run):
    packets = PacketLoss(loss, burst, seed=0)(np.ones((100, 20000), dtype=np.float32), 1000).reshape(100, -1, 20)
    assert np.isin(packets.sum(axis=2), (0, 20)).all()
    lost = packets[:, :, 0] == 0
    runs = (np.diff(lost.astype(int), prepend=0) == 1).sum()
    assert lost.mean() == pytest.approx(loss, rel=0.05)
    assert lost.sum() / runs == pytest.approx(mean_run, rel=0.05)


def test_the_first_packet_and_a_last_short_one_are_lost_as_often_as_any():
    out = PacketLoss(loss=0.3, burst=5, seed=0)(np.ones((2000, 50), dtype=np.float32), 1000)
    np.testing.assert_allclose(out.mean(axis=0), 0.7, atol=0.03)


def test_an_event_that_is_lost_leaves_the_labels():
    clicks = [Event("click", packet * 0.02 + 0.005, packet * 0.02 + 0.015) for packet in range(50)]
    out = PacketLoss(loss=0.3, seed=0)(Batch(torch.ones(1, 8000), 8000, events=[[Event("hum", 0, 1), *clicks]]))
    heard = [click for click in clicks if out.data[0, round(click.onset * 8000)]]
    assert 0 < len(heard) < 50 and out.events == [[Event("hum", 0, 1), *heard]]


def test_gradients_reach_what_arrived():
    clip = torch.ones(8010, requires_grad=True)
    out = PacketLoss(loss=0.3, seed=0)(clip, 8000)
    out.sum().backward()
    assert torch.equal(clip.grad, out.detach())
