import numpy as np
import pytest
import torch

from ablate.augment import Batch, Event, pad

CLIPS = np.ones((2, 100), dtype=np.float32)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"data": np.zeros((16000, 2), np.float32)}, r"\(samples, channels\).*\(batch, samples\)"),
        ({"data": np.zeros(100, np.float32)}, r"\(batch, samples\), \(batch, channels, samples\)"),
        ({"data": np.zeros((2, 900, 2)), "sample_rate": 8000}, r"\(samples, channels\).*\(batch, channels, samples\)"),
        ({"data": np.zeros((2, 9, 2)), "channel_axis": -1}, r"must be 1, as in \(batch, channels, samples\)"),
        ({"targets": np.zeros((2, 99))}, r"must be \(2, 100\) like the audio, or \(2, sources, 100\), not \(2, 99\)"),
        ({"data": np.zeros((2, 4, 9)), "channel_axis": 1, "targets": np.zeros((2, 3, 9))}, r"\(2, sources, 4, 9\)"),
        ({"targets": CLIPS.astype(np.int16)}, "targets must be floating point"),
        ({"view": 1}, "only with ids"),
        ({"data": CLIPS.astype(np.int16)}, "divide 16-bit samples by 32768"),
        ({"sample_rate": 0}, "must be positive"),
        ({"ids": [1, 2]}, "ids need an epoch"),
        ({"lengths": [0.5, 1.0]}, "whole numbers of steps"),
        ({"lengths": [50, 101]}, "has 100 steps"),
        ({"lengths": [50]}, "lengths has 1 entries for 2 examples"),
        ({"labels": [0, 1]}, "one-hot"),
        ({"transcripts": ["one"]}, "transcripts has 1 entries"),
        ({"events": [Event("a", 0, 1), Event("b", 0, 1)]}, "a list of Event for each example"),
        ({"events": [[("a", 0, 1)], []]}, "a list of Event for each example"),
    ],
)
def test_a_mistake_is_named_when_the_batch_is_made(changes, message):
    with pytest.raises((ValueError, TypeError), match=message):
        Batch(**{"data": CLIPS, "sample_rate": 100} | changes)


def test_an_event_cannot_end_before_it_starts():
    with pytest.raises(ValueError, match="ends before it starts"):
        Event("dog", 2.0, 1.0)


def test_reversed_and_read_only_arrays_are_accepted():
    ramp = np.arange(20, dtype=np.float32).reshape(1, 20)
    assert Batch(ramp[:, ::-1], 100).data[0, 0] == 19
    assert Batch(np.broadcast_to(ramp, (3, 20)), 100).data.shape == (3, 20)


def test_selecting_takes_every_field_along_and_trims_the_padding():
    data, lengths = pad([np.ones(9), np.full(5, 2.0), np.full(3, 3.0)])
    batch = Batch(data, 100, lengths, np.eye(3, dtype=int), ["a", "b", "c"], ids=["x", "y", "z"], epoch=0)
    picked = batch.replace(draws={"gain": {"gain_db": np.array([1.0, 2.0, 3.0])}}).select([2, 1])
    assert picked.data.tolist() == [[3, 3, 3, 0, 0], [2, 2, 2, 2, 2]]
    assert picked.lengths.tolist() == [3, 5]
    assert torch.equal(picked.labels, torch.eye(3)[[2, 1]])
    assert (picked.transcripts, picked.ids.tolist()) == (["c", "b"], ["z", "y"])
    assert picked.draws["gain"]["gain_db"].tolist() == [3, 2]


def test_moved_events_are_trimmed_to_their_own_clip_or_dropped():
    events = [Event("early", 0.1, 0.2), Event("click", 0.2, 0.2), Event("late", 0.7, 0.9)]
    moved = Batch(CLIPS, 100, [100, 40], events=[events, events]).move_events(lambda row, seconds: seconds + 0.25)
    assert [[(event.label, event.onset, event.offset) for event in own] for own in moved.events] == [
        [("early", 0.35, 0.45), ("click", 0.45, 0.45), ("late", 0.95, 1.0)],
        [("early", 0.35, 0.4)],
    ]
