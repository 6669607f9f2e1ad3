import pytest
import torch

from ablate.augment import Batch, Concatenate, Event


def pair(**labels):
    return Batch(torch.tensor([[1.0, 2.0, 3.0], [4.0, 0.0, 0.0]]), sample_rate=10, lengths=[3, 1], **labels)


def test_the_partner_follows_after_the_gap_with_its_transcript_and_its_events():
    events = [[Event("dog", 0.1, 0.3)], [Event("bell", 0.0, 0.1, weight=0.5)]]
    out = Concatenate(gap_seconds=0.2)(pair(transcripts=["one two", "three"], events=events))
    assert out.data.tolist() == [[1, 2, 3, 0, 0, 4], [4, 0, 0, 1, 2, 3]]
    assert out.transcripts == ["one two three", "three one two"]
    assert out.events == [
        [events[0][0], Event("bell", 0.5, 0.6, weight=0.5)],
        [events[1][0], Event("dog", 0.4, 0.6)],
    ]


def test_a_clip_without_speech_adds_no_space():
    assert Concatenate()(pair(transcripts=["one", ""])).transcripts == ["one", "one"]


@pytest.mark.parametrize(("rule", "expected"), [("blend", [0.75, 0.25]), ("union", [1, 1])])
def test_labels_blend_by_duration_or_are_both_kept(rule, expected):
    assert Concatenate(gap_seconds=1, labels=rule)(pair(labels=torch.eye(2))).labels.tolist() == [expected] * 2


def test_a_pair_that_would_be_too_long_and_a_batch_of_one_are_left_alone():
    assert Concatenate(max_seconds=0.4)(pair()).lengths.tolist() == [4, 4]
    assert Concatenate(max_seconds=0.39)(pair()).lengths.tolist() == [3, 1]
    assert Concatenate()(pair().select([0])).lengths.tolist() == [3]
