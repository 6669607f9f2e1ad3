import numpy as np
import pytest

from ablate.augment import Batch, Bursts
from tests.augment.tones import RATE, decibels, frequency, hiss, rms, sounding_span, tone, write


def added(transform, clip):
    out = transform(Batch(clip[None], RATE))
    return out.data[0].numpy() - clip, {key: values[0] for key, values in out.draws["bursts"].items()}


@pytest.mark.parametrize(("recorded", "played"), [(0.2, 0.2), (3.0, 0.5)])
def test_a_short_recording_is_played_whole_and_a_long_one_in_part_at_the_snr(recorded, played, tmp_path):
    write(tmp_path / "beep.wav", tone(1000, recorded, rate=44100), rate=44100)
    clip = hiss(2 * RATE)
    extra, drawn = added(Bursts(snr_db=-6, source=tmp_path, per_second=0, seconds=0.5, seed=0), clip)
    onset, offset = drawn["onset"][0], drawn["onset"][0] + played
    assert drawn["source"].tolist() == ["beep.wav"] and drawn["seconds"].tolist() == [played]
    assert sounding_span(extra) == pytest.approx([onset, offset], abs=0.002)
    burst = extra[round(onset * RATE) : round(offset * RATE)]
    assert np.count_nonzero(extra) == np.count_nonzero(burst)
    assert decibels(rms(clip) / rms(burst)) == pytest.approx(-6, abs=0.01)
    assert frequency(burst) == pytest.approx(1000, abs=1)
    assert np.abs(burst[[0, -1]]).max() < 0.02


def test_longer_clips_get_more_bursts_and_every_clip_gets_one_that_fits():
    lengths = np.array([10, 2, 0.05]) * RATE
    drawn = Bursts(per_second=1)(Batch(hiss(3, 10 * RATE), RATE, lengths.astype(int))).draws["bursts"]
    assert (drawn["seconds"] > 0).sum(axis=1).tolist() == [10, 2, 1]
    assert (np.rint((drawn["onset"] + drawn["seconds"]) * RATE) <= lengths[:, None]).all()


def test_without_a_source_a_burst_dies_away():
    extra, _ = added(Bursts(per_second=0, seconds=1, seed=0), hiss(RATE))
    first, *_, last = rms(extra.reshape(4, -1))
    assert decibels(first / last) == pytest.approx(30, abs=4)


def test_silence_on_either_side_is_recorded_as_not_applied(tmp_path):
    write(tmp_path / "silence.wav", np.zeros(800))
    for transform, clip in [(Bursts(source=tmp_path), hiss(RATE)), (Bursts(), np.zeros(RATE, dtype=np.float32))]:
        extra, drawn = added(transform, clip)
        assert not extra.any() and not drawn["applied"]
