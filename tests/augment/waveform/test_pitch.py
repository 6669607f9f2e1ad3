import tracemalloc

import numpy as np
import pytest

from ablate.augment import Batch, Event, Pitch
from ablate.augment.signal.kernels import compiled
from tests.augment.tones import RATE, burst, cents, decibels, envelope, frequency, hiss, sounding_span, tone


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
@pytest.mark.parametrize("semitones", [-12, -2, -0.37, 0.1, 1.234, 2, 12])
def test_a_tone_moves_within_5_cents_and_keeps_its_length_and_envelope(semitones, rate):
    for hertz in (80, 123, 440, 1579):
        out, wanted = Pitch(semitones)(tone(hertz, rate=rate), rate), hertz * 2 ** (semitones / 12)
        assert len(out) == rate
        assert abs(cents(frequency(out, rate), wanted)) < 5
        assert np.abs(decibels(envelope(out, wanted, rate) / 0.5)).max() < 1


def test_half_a_semitone_at_8_khz_is_achieved_and_recorded():
    out = Pitch(0.5)(Batch(tone(440, rate=8000)[None], 8000))
    heard = frequency(out.data[0], 8000)
    assert heard == pytest.approx(452.9, abs=0.3)
    assert out.lengths.tolist() == [8000]
    assert 100 * out.draws["pitch"]["semitones"][0] == pytest.approx(cents(heard, 440), abs=0.2)


@pytest.mark.parametrize("semitones", [-4, -2, -0.5, 0.5, 2, 4])
def test_an_event_stays_within_20_ms_of_its_sound(semitones):
    spans = [(onset, onset + 0.3) for onset in np.linspace(0.03, 0.65, 12)]
    clips = np.stack([burst(hertz, *span) for hertz, span in zip(np.geomspace(100, 3000, 12), spans, strict=True)])
    batch = Batch(clips, RATE, events=[[Event("tone", *span)] for span in spans])
    out = Pitch(semitones)(batch)
    assert out.events == batch.events
    np.testing.assert_allclose([sounding_span(clip) for clip in out.data.numpy()], spans, atol=0.02)


def test_no_shift_changes_nothing():
    assert np.array_equal(Pitch(0)(hiss(5000), RATE), hiss(5000))


def test_a_wavering_voice_in_noise_moves_within_5_cents_too():
    phase = 2 * np.pi * np.cumsum(150 + 30 * tone(4, 2)) / RATE
    voice = sum(np.sin(k * phase) / k**2 for k in range(1, 8)).astype(np.float32) + 0.1 * hiss(2 * RATE)
    for semitones in (-2, -0.2, 0.2, 2):
        assert cents(frequency(Pitch(semitones)(voice, RATE)), 150) == pytest.approx(100 * semitones, abs=5)


def test_no_step_from_minus_12_to_12_semitones_is_a_cliff_in_work_or_memory(monkeypatch):
    """The usual cliff is the resampler's, whose filter grows with the terms of the ratio."""
    clip, products, product = tone(440, 5, 44100), [], compiled("banded").product

    def counted(clip, filters, *layout):
        products[-1] += layout[-1] * filters.shape[1]
        assert filters.nbytes < 2**20
        return product(clip, filters, *layout)

    monkeypatch.setattr(compiled("banded"), "product", counted)
    tracemalloc.start()
    for semitones in range(-12, 13):
        products.append(0)
        Pitch(semitones)(clip, 44100)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert 0 < max(products) <= 5 * np.median(products)
    assert peak < 20 * clip.nbytes
