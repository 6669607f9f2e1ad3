import json
import shutil
import tracemalloc
from dataclasses import asdict

import numpy as np
import pytest
import soundfile
import soxr

from ablate.data import load_demo
from ablate.data.site import measuring
from ablate.data.site.matching import match_site
from ablate.data.site.measuring import measure_clips, measure_site
from ablate.data.site.pauses import divide
from ablate.data.site.speech import with_much_speech
from ablate.errors import InputError, MissingFileError
from ablate.profiles import Profile
from tests.sites import RATE, hiss, plant, recording, through, utterances, write


def profile_of(folder, *arguments):
    return measure_site(folder, *arguments).profile


def hum(length, seed):
    time = np.arange(length) / RATE
    return sum(np.sin(2 * np.pi * 120 * n * time + n) / n for n in range(1, 10)) + 0.1 * hiss(length, seed)


def rumble(length, seed):
    return through(hiss(length, seed), 100, order=1)


def swells(length, seed):
    return rumble(length, seed) * (1.4 + np.sin(np.arange(length) / RATE))


def share_above(audio, hertz, rate):
    power = np.abs(np.fft.rfft(audio)) ** 2
    return power[np.fft.rfftfreq(len(audio), 1 / rate) > hertz].sum() / power.sum()


@pytest.fixture
def corpus():
    return load_demo(kind="label", train_clips=30, held_out_clips=10)


@pytest.mark.parametrize(
    ("noise", "snr_db", "high_hz", "noise_after_band"),
    [(hiss, 5, 3400, False), (hiss, 30, 2500, True), (hum, 10, 3400, True), (swells, 15, 2000, False)],
)
def test_a_planted_band_level_and_snr_are_found(tmp_path, noise, snr_db, high_hz, noise_after_band):
    site = profile_of(plant(tmp_path, noise=noise, snr_db=snr_db, high_hz=high_hz, noise_after_band=noise_after_band))
    assert site.high_hz == pytest.approx(high_hz, rel=0.15)
    assert site.snr_db == pytest.approx(snr_db, abs=3)
    assert site.level_db == pytest.approx(-30, abs=3)
    assert (site.is_speech, site.clipped_stretches, site.tops, site.doubt) == (True, 0, (), "")


def test_an_edge_under_the_noise_is_not_stated_and_training_allows_for_it(tmp_path):
    match = match_site(plant(tmp_path / "site", snr_db=0, high_hz=6000, noise_after_band=True), None)
    site, (lowest, highest) = match.profile, match.training["bandlimit"]["high_hz"]
    assert lowest < 6000 < highest
    assert site.high_hz is None
    assert site.top.reach_hz < 6000
    assert "the top of the band" in site.unknown


@pytest.mark.parametrize("snr_db", [0, 10, 25])
@pytest.mark.parametrize("noise", [hiss, hum, swells])
def test_noise_over_a_full_band_does_not_pass_for_an_edge(tmp_path, noise, snr_db):
    def take(seed):
        voice = utterances(seed)
        # The synthetic voice itself falls by 30 dB from 2,800 Hz up, which has to be undone.
        gains = np.hypot(1, (np.fft.rfftfreq(len(voice), 1 / RATE) / 2800) ** 4).clip(max=30)
        voice, background = np.fft.irfft(np.fft.rfft(voice) * gains), noise(len(voice), seed)
        return 0.03 * (voice / (voice.std() * 2**0.5) + background / background.std() * 10 ** (-snr_db / 20))

    site = profile_of(write(tmp_path, map(take, range(3))))
    assert site.high_hz in (None, RATE / 2)
    assert site.tops == ()


def test_rate_format_and_offset_change_nothing(tmp_path):
    takes = [recording(seed, high_hz=3400) for seed in range(2)]
    plain = profile_of(write(tmp_path / "plain", takes))
    other = [np.column_stack([soxr.resample(take, RATE, 44100) + 0.1] * 2) for take in takes]
    site = profile_of(write(tmp_path / "other", other, 44100, "flac"))
    assert (site.sample_rate, site.high_hz) == (44100, pytest.approx(plain.high_hz, rel=0.05))
    assert (site.snr_db, site.level_db) == pytest.approx((plain.snr_db, plain.level_db), abs=0.5)


def test_a_site_at_a_lower_rate_than_the_corpus_has_a_band_that_ends_there(tmp_path):
    site = profile_of(write(tmp_path, [soxr.resample(recording(), RATE, 8000)], 8000), RATE)
    assert site.high_hz == pytest.approx(3800, rel=0.1)


def test_recordings_with_different_bands_are_told_apart(tmp_path):
    site = profile_of(write(tmp_path, [recording(seed, 30, hertz) for seed, hertz in enumerate([1500, 3400, 1500])]))
    assert [edge.hz for edge in site.tops] == pytest.approx([1500, 1500, 3400], rel=0.15)
    assert site.high_hz is None


def test_clipping_is_found_and_a_loud_tone_is_none(tmp_path):
    audio = recording(level_db=-3).clip(-1, 1)
    site = profile_of(write(tmp_path / "clipped", [audio]))
    assert site.clipped_samples == pytest.approx(2 * np.mean(np.abs(audio) == 1), rel=0.3)
    assert profile_of(write(tmp_path / "tone", [np.sin(np.arange(5 * RATE) / 50)])).clipped_stretches == 0


def test_events_are_told_from_speech_and_kept_out_of_the_pauses(tmp_path):
    audio, starts = 0.003 * hiss(20 * RATE), np.arange(RATE // 2, 19 * RATE, RATE)
    for start in starts:
        audio[start : start + 800] += 0.2 * hiss(800, start) * np.linspace(1, 0, 800)
    measured = measure_site(write(tmp_path, [audio]))
    assert not measured.profile.is_speech
    assert measured.profile.pause_seconds > 12
    assert max(np.abs(audio[start:end]).max() for start, end in measured.pauses[0].spans) < 0.02


def test_digital_silence_has_no_snr_and_gives_no_noise(tmp_path, corpus):
    match = match_site(write(tmp_path, [0.03 * utterances()]), corpus)
    assert (match.profile.snr_db, match.profile.pauses) == (None, "silent")
    assert "noise" not in match.training | match.condition


def test_padding_is_not_taken_for_the_background(tmp_path):
    site = profile_of(write(tmp_path, [np.pad(recording(seed, count=2), 2 * RATE) for seed in range(4)]))
    assert site.snr_db == pytest.approx(15, abs=3)


def test_background_alone_beside_speech_is_doubted(tmp_path, corpus):
    gusts = rumble(40 * RATE, 0) * (1.1 + np.sin(3 * np.arange(40 * RATE) / RATE)) ** 3
    assert match_site(write(tmp_path, [0.02 * gusts]), corpus).profile.doubt


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"notes.txt": b"none"}, "holds no audio files"),
        ({"cut.wav": b"RIFF"}, r"no audio that can be read \(cut.wav: "),
        ({"zeros.wav": np.zeros(RATE)}, "nothing but silence"),
        ({"fan.wav": 0.1 * hiss(10 * RATE)}, "too few pauses.*noises="),
        ({"click.wav": 0.1 * hiss(5)}, "too few pauses"),
    ],
)
def test_a_folder_that_tells_nothing_is_refused(tmp_path, corpus, files, message):
    (folder := tmp_path / "site").mkdir()
    for name, content in files.items():
        (folder / name).write_bytes(content) if type(content) is bytes else soundfile.write(
            folder / name, content, RATE
        )
    with pytest.raises(InputError, match=message):
        match_site(folder, corpus)


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(MissingFileError, match=r"nowhere \(site\)"):
        measure_site(tmp_path / "nowhere")


def test_an_unreadable_file_is_named_and_left_out(tmp_path):
    (plant(tmp_path, takes=1) / "cut.wav").write_bytes(b"RIFF")
    site = profile_of(tmp_path)
    assert site.recordings == 1
    assert "cut.wav" in site.notes[0]


def test_memory_does_not_grow_with_length_and_a_long_site_is_sampled(tmp_path, monkeypatch):
    def peak(minutes):
        audio = np.resize(recording()[::2], minutes * 60 * 8000) + 1e-4 * hiss(minutes * 60 * 8000)
        folder = write(tmp_path / str(minutes), [audio], 8000)
        tracemalloc.start()
        try:
            return profile_of(folder), tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    monkeypatch.setattr(measuring, "MOST_SECONDS", 240)
    (_, short), (site, long) = peak(1), peak(6)
    assert long < 1.5 * short
    assert (site.seconds, site.measured_seconds) == (360, 240)


def test_training_and_the_condition_share_no_recording_nor_a_copy_of_one(tmp_path):
    plant(tmp_path, takes=4)
    for take in range(4):
        shutil.copy(tmp_path / f"take{take}.wav", tmp_path / f"the copy {take}.wav")
    write(tmp_path / "lossy", [recording(seed) for seed in range(4)], suffix="ogg")
    training, held_out, _ = divide(measure_site(tmp_path).pauses, RATE)
    takes = [{each.stretch.path.stem[-1] for each in side} for side in (training, held_out)]
    assert (len(takes[0]), len(takes[1]), takes[0] & takes[1]) == (3, 1, set())


def test_a_single_recording_is_divided_by_time(tmp_path):
    training, held_out, in_words = divide(measure_site(plant(tmp_path, takes=1, count=18)).pauses, RATE)
    early, late = (
        [each.stretch.start + at / RATE for each in side for span in each.spans for at in span]
        for side in (training, held_out)
    )
    assert 20 < max(early) < min(late) < 28
    assert "too few recordings" in in_words


def test_the_noise_holds_the_background_and_none_of_the_speech(tmp_path):
    def whistle(length, seed):
        spectrum = np.fft.rfft(hiss(length, seed))
        return np.fft.irfft(spectrum * (np.fft.rfftfreq(length, 1 / RATE) > 5000), length)

    match = match_site(plant(tmp_path / "site", snr_db=10, noise=whistle), None)
    noise, rate = soundfile.read(match.training["noise"]["source"])
    assert len(noise) > 10 * rate
    assert share_above(noise, 4900, rate) > 0.99
    assert match.condition == {}


def test_what_matches_a_site_is_set_against_the_clips(tmp_path, corpus):
    clips, _ = measure_clips(corpus)
    match = match_site(plant(tmp_path / "narrow", high_hz=2000, snr_db=10, level_db=clips.level_db - 20), corpus)
    assert list(match.condition) == list(match.training) == ["bandlimit", "noise", "gain"]
    assert match.condition["bandlimit"]["high_hz"] == pytest.approx(2000, rel=0.15)
    assert match.condition["gain"]["gain_db"] == pytest.approx(-20, abs=3)
    assert match.condition["noise"]["source"] != match.training["noise"]["source"]
    assert Profile.from_stored(json.loads(json.dumps(asdict(match.profile)))) == match.profile

    loud = write(tmp_path / "loud", [recording(seed, 30, level_db=-3).clip(-1, 1) for seed in range(2)])
    condition = match_site(loud, corpus).condition
    assert condition["clip"]["overload_db"] > 3
    assert condition.get("bandlimit", {}).get("high_hz") is None


def test_speech_among_noises_is_picked_out(tmp_path):
    noises = [0.05 * noise(10 * RATE, 0) for noise in (hiss, hum, swells)]
    files = sorted(write(tmp_path, [*noises, recording()]).glob("*.wav"))
    assert with_much_speech(files) == files[-1:]


def test_distortion_above_an_edge_does_not_pass_for_a_wide_band(tmp_path):
    site = profile_of(write(tmp_path, [np.tanh(3 * recording(seed, high_hz=2000)) for seed in range(3)]))
    assert site.high_hz == pytest.approx(2000, rel=0.15)
