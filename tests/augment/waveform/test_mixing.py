import numpy as np
import pytest
import torch
from scipy import stats

from ablate.augment import Batch, CutMix, Event, EventMix, Mixup, pad

MIXERS = [Mixup, CutMix, EventMix]
DOG, CAT = Event("dog", 0.0, 1.0), Event("cat", 0.2, 0.4)


def pair(first=1.0, second=-1.0):
    data, lengths = pad([torch.full((100,), first), torch.full((50,), second)])
    return Batch(data, 100, lengths, torch.eye(2), events=[[DOG], [CAT]], ids=["a", "b"], epoch=0)


def crowd(count):
    return Batch(torch.ones(count, 100), 100)


def test_mixup_weighs_the_clip_its_labels_and_its_events_alike():
    draws = {"mixup": {"applied": [True, False], "partner": [1, 0], "weight": [0.7, np.nan]}}
    out = Mixup().replay(pair(), draws)
    assert out.data[0].tolist() == pytest.approx([0.4] * 50 + [0.7] * 50)
    torch.testing.assert_close(out.labels, torch.tensor([[0.7, 0.3], [0, 1]]))
    assert [(event.label, event.weight) for event in out.events[0]] == [("dog", 0.7), ("cat", pytest.approx(0.3))]
    assert (out.events[1], out.lengths.tolist()) == ([CAT], [100, 50])


@pytest.mark.parametrize("alpha", [0.2, 1.0])
def test_mixup_weights_follow_the_beta_distribution(alpha):
    weights = Mixup(alpha, seed=0)(crowd(3000)).draws["mixup"]["weight"]
    assert stats.kstest(weights, stats.beta(alpha, alpha).cdf).pvalue > 0.001


@pytest.mark.parametrize("mixer", [Mixup, EventMix])
def test_a_longer_partner_is_not_cut_off(mixer):
    assert mixer(seed=0)(pair()).lengths.tolist() == [100, 100]


def test_cutmix_swaps_a_stretch_with_its_events_and_its_share_of_the_labels():
    cut = {"applied": [True, False], "partner": [1, 0], "start": [10, 0], "stop": [30, 0], "weight": [0.8, np.nan]}
    out = CutMix().replay(pair(), {"cutmix": cut})
    assert out.data[0].tolist() == [1] * 10 + [-1] * 20 + [1] * 70
    assert out.events[0] == [Event("dog", 0.0, 0.1), Event("cat", 0.2, 0.3), Event("dog", 0.3, 1.0)]


@pytest.mark.parametrize("seed", range(5))
def test_cutmix_labels_are_the_shares_that_can_be_heard(seed):
    out = CutMix(seed=seed)(pair())
    heard = torch.stack([(out.data == 1).sum(dim=1), (out.data == -1).sum(dim=1)], dim=1) / out.lengths[:, None]
    torch.testing.assert_close(out.labels, heard)


def test_eventmix_meets_the_drawn_ratio_and_keeps_both_sets_of_events():
    batch = pair(0.5, 0.01)
    out = EventMix((3, 9), seed=0)(batch)
    added = out.data[0, :50] - batch.data[0, :50]
    assert 20 * np.log10(0.5 / added.square().mean().sqrt().item()) == pytest.approx(
        out.draws["eventmix"]["ratio_db"][0], abs=0.01
    )
    assert out.events == [[DOG, CAT], [CAT, DOG]]
    assert out.labels.tolist() == [[1, 1], [1, 1]]


def test_eventmix_records_no_ratio_to_silence():
    out = EventMix()(pair(second=0.0))
    assert not out.draws["eventmix"]["applied"].any()
    assert out.events == [[DOG], [CAT]]


@pytest.mark.parametrize("mixer", MIXERS)
def test_the_partner_is_any_other_example_and_is_recorded(mixer):
    transform = mixer(seed=0)
    partners = {transform(crowd(4)).draws[transform.name]["partner"][1] for _ in range(30)}
    assert partners == {0, 2, 3}
    assert transform(pair()).draws[transform.name]["partner_id"].tolist() == ["b", "a"]


@pytest.mark.parametrize("mixer", MIXERS)
def test_a_last_batch_of_one_is_left_alone(mixer):
    assert not mixer()(crowd(1)).draws[mixer().name]["applied"].any()


@pytest.mark.parametrize("mixer", MIXERS)
def test_transcripts_are_refused_with_the_reason(mixer):
    with pytest.raises(ValueError, match="no transcript fits two overlapping utterances"):
        mixer()(pair().replace(transcripts=["yes", "no"]))
