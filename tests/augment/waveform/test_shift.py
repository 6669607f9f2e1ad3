import numpy as np
import pytest

from ablate.augment import Batch, Event, Shift, pad
from tests.augment.tones import RATE, decibels, frequency, hiss, rms, tone, write

COUNTING = np.arange(1.0, 11.0, dtype=np.float32)


def test_a_positive_shift_is_later_and_nothing_wraps_round():
    assert Shift(0.2)(COUNTING, RATE).tolist() == [0, 0, 1, 2, 3, 4, 5, 6, 7, 8]
    assert Shift(-0.3)(COUNTING, RATE).tolist() == [4, 5, 6, 7, 8, 9, 10, 0, 0, 0]
    assert Shift(0)(COUNTING, RATE).tolist() == COUNTING.tolist()


def test_a_clip_moves_by_a_share_of_its_own_length_and_never_into_its_padding():
    data, lengths = pad([COUNTING[:5], COUNTING])
    out = Shift(0.2)(Batch(data, RATE, lengths))
    assert out.data[0].tolist() == [0, 1, 2, 3, 4, 0, 0, 0, 0, 0]
    assert out.draws["shift"]["seconds"].tolist() == [1 / RATE, 2 / RATE]


def test_seconds_replace_the_fraction_and_stop_at_the_length_of_the_clip():
    assert Shift(seconds=0.3)(COUNTING, 10).tolist() == [0, 0, 0, 1, 2, 3, 4, 5, 6, 7]
    out = Shift(seconds=-5)(Batch(COUNTING[None], 10))
    assert not out.data.any()
    assert out.draws["shift"]["seconds"].tolist() == [-1]


def test_events_move_and_are_trimmed_or_dropped_at_the_ends():
    events = [Event("first", 0.0, 0.5), Event("second", 1.0, 2.0), Event("third", 2.5, 3.5), Event("last", 3.5, 4.0)]
    batch = Batch(hiss(1, 4 * RATE), RATE, events=[events])
    assert Shift(0.25)(batch).events == [[Event("first", 1, 1.5), Event("second", 2, 3), Event("third", 3.5, 4)]]
    assert Shift(-0.375)(batch).events == [[Event("second", 0, 0.5), Event("third", 1, 2), Event("last", 2, 2.5)]]


@pytest.mark.parametrize(("fraction", "gap"), [(0.25, slice(0, 4000)), (-0.25, slice(12000, 16000))])
def test_ambient_noise_fills_the_gap_alone_at_its_level(fraction, gap):
    clip = tone(440)
    out = Shift(fraction, fill="ambient", ambient_db=-20)(clip, RATE)
    assert decibels(rms(out[gap]) / rms(clip)) == pytest.approx(-20, abs=0.01)
    out[gap] = 0
    assert np.array_equal(out, Shift(fraction)(clip, RATE))


def test_ambient_noise_can_come_from_recordings(tmp_path):
    hum = write(tmp_path / "hum.wav", tone(300))
    out = Shift(0.25, fill="ambient", source=hum)(tone(440), RATE)
    assert frequency(out[:4000]) == pytest.approx(300, abs=0.5)
    assert not np.isnan(Shift(0, fill="ambient", source=hum)(tone(440), RATE)).any()
    with pytest.raises(ValueError, match="set fill to ambient"):
        Shift(source=hum)


@pytest.mark.parametrize("move", [2, -3, 0, 10])
def test_a_wrapped_clip_loses_nothing_and_keeps_out_of_its_padding(move):
    shift, (data, lengths) = Shift(seconds=move / 10, fill="wrap"), pad([COUNTING, np.ones(15, np.float32)])
    assert shift(COUNTING, 10).tolist() == np.roll(COUNTING, move).tolist()
    assert shift(Batch(data, 10, lengths)).data[0].tolist() == [*np.roll(COUNTING, move), 0, 0, 0, 0, 0]


def test_an_instant_that_leaves_the_clip_is_dropped():
    assert Shift(-0.5)(Batch(hiss(1, RATE), RATE, events=[[Event("click", 0.1, 0.1)]])).events == [[]]


def test_an_event_that_wraps_round_is_heard_at_both_ends():
    batch = Batch(hiss(1, 4 * RATE), RATE, events=[[Event("first", 0.0, 0.5), Event("last", 2.5, 3.5)]])
    later, earlier, same = (Shift(fraction, fill="wrap")(batch).events[0] for fraction in (0.25, -0.25, 0))
    assert later == [Event("last", 0, 0.5), Event("first", 1, 1.5), Event("last", 3.5, 4)]
    assert earlier == [Event("last", 1.5, 2.5), Event("first", 3, 3.5)]
    assert same == batch.events[0]
