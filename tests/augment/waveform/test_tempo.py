import numpy as np
import pytest

from ablate.augment import Batch, Event, Tempo, pad
from tests.augment.tones import RATE, burst, cents, decibels, envelope, frequency, hiss, sounding_span, tone

FACTORS = [0.8, 0.9, 0.99, 1.07, 1.25]


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
@pytest.mark.parametrize("factor", [0.5, *FACTORS, 2])
def test_a_tone_changes_length_and_keeps_its_pitch_and_envelope(factor, rate):
    for hertz in (70, 123, 440, 1000, 3137):
        out = Tempo(factor)(tone(hertz, rate=rate), rate)
        assert len(out) == round(rate / factor)
        assert abs(cents(frequency(out, rate), hertz)) < 5
        assert np.abs(decibels(envelope(out, hertz, rate) / 0.5)).max() < 1


@pytest.mark.parametrize("factor", FACTORS)
def test_an_event_stays_within_20_ms_of_its_sound(factor):
    spans = [(onset, onset + 0.3) for onset in np.linspace(0.03, 0.65, 12)]
    clips = np.stack([burst(hertz, *span) for hertz, span in zip(np.geomspace(100, 3000, 12), spans, strict=True)])
    out = Tempo(factor)(Batch(clips, RATE, events=[[Event("tone", *span)] for span in spans]))
    for clip, (event,), span in zip(out.data.numpy(), out.events, spans, strict=True):
        assert (event.onset, event.offset) == pytest.approx(np.array(span) / factor, abs=1e-4)
        assert sounding_span(clip) == pytest.approx([event.onset, event.offset], abs=0.02)


def test_lengths_follow_and_nothing_is_cut_off():
    data, lengths = pad([tone(440, 0.5), tone(440)])
    out = Tempo(0.8)(Batch(data, RATE, lengths))
    assert out.lengths.tolist() == [10000, 20000]
    assert out.time_stretch_ratio.tolist() == [1.25, 1.25]
    assert out.data[0, 9950:10000].abs().max() == pytest.approx(0.5, abs=0.01)
    assert out.data[1, -50:].abs().max() == pytest.approx(0.5, abs=0.01)


def test_a_factor_of_one_changes_nothing():
    assert np.array_equal(Tempo(1)(hiss(5000), RATE), hiss(5000))


def test_a_quiet_passage_after_a_loud_one_is_spliced_as_well():
    clip = np.concatenate([tone(200, 4, amplitude=1), tone(333, amplitude=1e-4)])
    quiet = Tempo(0.8)(clip, RATE)[-RATE:]
    assert np.abs(decibels(envelope(quiet, 333) / 1e-4)).max() < 1
