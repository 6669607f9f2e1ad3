import csv
import os
import select
import socket

import numpy as np
import pytest
import soundfile

from ablate.augment.signal.decoder import Decoder
from ablate.augment.signal.sources import Recordings
from ablate.data import load_files
from ablate.data.audio.files import decode, is_audio, read_headers
from tests.data.sounds import encode, noise, tone


@pytest.mark.parametrize(("name", "rate"), [("a.wav", 44100), ("a.flac", 8000), ("a.ogg", 22050), ("a.mp3", 48000)])
def test_any_rate_and_encoding_decodes_to_the_same_mono_tone(wav, name, rate):
    stereo = np.stack([tone(440, rate), np.zeros(rate)], axis=1)
    audio = decode(wav(name, rate=rate, audio=stereo), 16000)
    assert audio.dtype == np.float32
    assert audio.shape == (16000,)
    assert np.abs(np.fft.rfft(audio)).argmax() == 440
    assert audio.std() == pytest.approx(0.25 / np.sqrt(2), rel=0.05)


def test_sound_above_the_new_nyquist_frequency_does_not_alias(wav):
    audio = decode(wav("high.wav", rate=48000, audio=tone(10_000, 48000)), 16000)
    assert np.abs(audio[500:-500]).max() < 0.5e-3


@pytest.mark.parametrize("channels", [1, 8])
@pytest.mark.parametrize(
    "encoding",
    [
        "wav PCM_U8",
        "wav PCM_16",
        "wav PCM_24",
        "wav PCM_32",
        "wav FLOAT",
        "wav DOUBLE",
        "wav ULAW",
        "flac PCM_16",
        "flac PCM_24",
    ],
)
def test_wav_and_flac_give_the_very_bytes_that_stored_runs_are_keyed_on(tmp_path, encoding, channels):
    suffix, subtype = encoding.split()
    audio = noise(7, channels)
    audio[:3] = -0.0
    soundfile.write(path := tmp_path / f"a.{suffix}", audio, 8000, subtype)
    expected = soundfile.read(path, dtype="float32", always_2d=True)[0].mean(axis=1)
    assert decode(path, 8000).tobytes() == expected.tobytes()
    assert decode(path, 8000, 6.4321, 0.25).tobytes() == expected[51457:53457].tobytes()


@pytest.mark.parametrize(
    ("name", "container", "codec"),
    [
        ("memo.m4a", "ipod", "aac"),
        ("video.MP4", "mp4", "aac"),
        ("call.3gp", "3gp", "aac"),
        ("browser.webm", "webm", "libopus"),
        ("blob", "webm", "libopus"),
        ("misnamed.wav", "ipod", "aac"),
        ("http:%d é.dat", "flac", "flac"),
    ],
)
def test_recordings_are_known_by_their_content(tmp_path, name, container, codec):
    path = encode(tmp_path / name, container, codec, tone(440, 16000), 16000)
    audio = decode(path, 8000)
    assert is_audio(path)
    assert len(audio) == pytest.approx(8000, abs=512)
    assert np.corrcoef(audio[:8000], tone(440, 8000))[0, 1] > 0.98


def test_other_files_are_not_audio(tmp_path, table):
    np.save(tmp_path / "features.npy", noise(1))
    os.mkfifo(tmp_path / "pipe")
    assert not any(map(is_audio, [tmp_path / "features.npy", tmp_path / "pipe", table("README", "Some words.")]))


@pytest.mark.parametrize(("container", "codec"), [("mp3", "libmp3lame"), ("ipod", "aac"), ("adts", "aac")])
def test_stretches_of_lossy_audio_are_those_of_the_whole(tmp_path, container, codec):
    path = encode(tmp_path / "tape", container, codec, np.sin(np.arange(160_000) ** 2 / 1e6) / 2)
    whole = decode(path, 8000)
    with Decoder(path) as opened:
        for start in (100, 2000, 70_001, 71_000, 150_000):
            np.testing.assert_allclose(decode(opened, 8000, start / 8000, 1), whole[start:][:8000], atol=0.02)
        assert not opened.flaws


@pytest.mark.parametrize("direction", [1, -1])
def test_an_mp3_that_does_not_give_its_length_is_as_long_as_it_decodes(tmp_path, direction):
    audio = np.concatenate([noise(3), np.zeros((24000, 1))])[::direction]
    path = encode(tmp_path / "a.mp3", "mp3", "libmp3lame", audio, options={"write_xing": "0"}, abr="1", b="32k")
    with Decoder(path) as opened:
        assert abs(opened.claimed_seconds - 6) > 0.5
        assert len(decode(opened, 8000)) / 8000 == read_headers([path])[path].seconds == pytest.approx(6, abs=0.25)
        assert not opened.flaws


@pytest.mark.parametrize("name", ["cut.wav", "cut.flac", "cut.mp3", "cut.aiff"])
def test_a_file_that_was_cut_off_counts_as_far_as_it_decodes_and_is_named(pets, wav, name):
    path = wav(f"pets/cat/{name}", seconds=8)
    os.truncate(path, path.stat().st_size // 2)
    corpus = load_files(pets, kind="label")
    assert max(split.lengths.max() for split in corpus.splits.values()) == pytest.approx(32000, rel=0.15)
    assert read_headers([path])[path].seconds == pytest.approx(4, rel=0.15)
    assert f"{name}: " in corpus.warnings[0]
    assert "cut off" in corpus.warnings[0]


def test_damage_in_the_middle_leaves_the_rest_in_its_place(wav):
    path = wav("a.flac", seconds=20)
    intact, content = decode(path, 8000), path.read_bytes()
    path.write_bytes(content[:150_000] + bytes(100) + content[150_100:])
    with Decoder(path) as opened:
        np.testing.assert_array_equal(decode(opened, 8000)[-8000:], intact[152_000:])
        assert opened.flaws == {"parts of it are damaged"}


def test_channels_that_cancel_and_samples_far_past_full_scale_are_named(pets, wav):
    wav("pets/cat/phases.wav", audio=noise(1) * [1, -1])
    soundfile.write(pets / "dog/integers.wav", noise(0.1) * 32768, 8000, "FLOAT")
    [warning] = load_files(pets, kind="label").warnings
    assert "phases.wav: its channels cancel" in warning
    assert "integers.wav: it has samples of over 10 times full scale" in warning
    np.testing.assert_allclose(np.abs(decode(pets / "cat/phases.wav", 8000)), np.abs(noise(1)[:, 0]), atol=1e-4)


def test_files_outside_the_sample_that_is_opened_first_are_still_decoded_rightly(pets, wav, table, monkeypatch):
    wav("pets/cat/s0_1.wav", seconds=0.5, rate=16000)
    expected = load_files(pets, kind="label", skip_bad=True).fingerprint
    monkeypatch.setattr("ablate.data.audio.files._SAMPLE", 3)
    assert load_files(pets, kind="label").fingerprint == expected
    table("pets/cat/s1_0.wav", "not audio")
    with pytest.raises(ValueError, match=r"s1_0\.wav: not audio"):
        load_files(pets, kind="label")


def test_one_channel_can_be_asked_for(wav):
    path = wav("call.wav", audio=noise(1, 2))
    np.testing.assert_allclose(decode(path, 8000, channel=1), noise(1, 2)[:, 1], atol=1e-4)
    with pytest.raises(ValueError, match="has no channel 2"):
        decode(path, 8000, channel=2)


@pytest.mark.parametrize(("sample", "cause"), [(np.nan, "NaN"), (-1e29, "1e.29")])
def test_what_would_be_misread_is_refused(tmp_path, sample, cause):
    soundfile.write(tmp_path / "a.wav", np.array([0.0, sample]), 8000, "FLOAT")
    with pytest.raises(ValueError, match=cause):
        decode(tmp_path / "a.wav", 8000)


def test_audio_past_a_limit_is_refused(wav, monkeypatch):
    monkeypatch.setattr("ablate.augment.signal.decoder.MAX_CLIP_SAMPLES", 10_000)
    with pytest.raises(ValueError, match="the limit for a clip"):
        decode(wav("wide.wav", audio=noise(1, 2)), 8000)
    monkeypatch.setattr("ablate.augment.signal.ffmpeg.MAX_RECORDING_HOURS", 1 / 3600)
    with pytest.raises(ValueError, match="past the limit"):
        Decoder(wav("a.mp3", seconds=2))


@pytest.mark.parametrize("suffix", [".wav", ".m3u8"])
def test_a_playlist_leads_to_no_other_file_and_no_server(wav, table, suffix):
    other = wav("other.mp3", seconds=1)
    with socket.create_server(("127.0.0.1", 0)) as server:
        for target in (other.name, f"http://127.0.0.1:{server.getsockname()[1]}/other.mp3"):
            hls = ["#EXTM3U", "#EXT-X-TARGETDURATION:1", "#EXTINF:1,", target, "#EXT-X-ENDLIST"]
            for lines in (hls, ["ffconcat version 1.0", f"file {target}"]):
                with pytest.raises(ValueError, match="not audio"):
                    decode(table(f"list{suffix}", *lines), 8000)
        assert not select.select([server], [], [], 0)[0]


def test_files_from_other_tools_decode_or_are_named_as_unreadable(real_data):
    with (real_data / "formats/index.csv").open() as index:
        paths = [real_data / "formats" / row["path"] for row in csv.DictReader(index)]
    headers = read_headers(paths)
    readable = [path for path in paths if not headers[path].problem]
    assert all(path.name[-9:-7] in ("36", "45", "53") for path in set(paths) - set(readable))  # bits in a sample
    for path in readable:
        assert len(decode(path, 16000)) == pytest.approx(headers[path].seconds * 16000, abs=1, rel=0.01), path
        assert not headers[path].flaw, path


@pytest.mark.parametrize(
    "encoding", ["wav G721_32 FILE", "wav NMS_ADPCM_16 FILE", "au G723_24 FILE", "wav FLOAT BIG", "au PCM_16 LITTLE"]
)
def test_what_ffmpeg_would_distort_is_read_as_libsndfile_wrote_it(tmp_path, encoding):
    suffix, subtype, endian = encoding.split()
    soundfile.write(path := tmp_path / f"a.{suffix}", tone(300, 8000), 8000, subtype, endian)
    np.testing.assert_array_equal(decode(path, 8000), soundfile.read(path, 10_000, dtype="float32")[0])


@pytest.mark.parametrize("subtype", ["VORBIS", "OPUS"])
def test_ogg_streams_in_a_chain_are_heard_one_after_another(tmp_path, subtype):
    path, chain = tmp_path / "a.ogg", b""
    for hertz in (500, 1500):
        soundfile.write(path, np.stack([tone(hertz, 48000), np.zeros(48000)], axis=1), 48000, subtype)
        chain += path.read_bytes()
    path.write_bytes(chain)
    left, as_noise = decode(path, 8000, channel=0), Recordings(path)["a.ogg"].mono(8000, 0)
    for audio in (left, as_noise):
        assert len(audio) == pytest.approx(16000, abs=200)
        assert [np.abs(np.fft.rfft(half, 8000)).argmax() for half in (audio[:7500], audio[-7500:])] == [500, 1500]


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.ogg"])
def test_the_centre_of_six_channels_is_the_third_that_decodes(tmp_path, name):
    """Vorbis stores it second."""
    audio = np.zeros((8000, 6))
    audio[:, 1 if name == "a.ogg" else 2] = tone(440, 8000)
    soundfile.write(tmp_path / name, audio, 8000)
    as_room = Recordings(tmp_path / name)[name].read(8000)
    assert as_room.std(axis=0).argmax() == 2
    np.testing.assert_array_equal(decode(tmp_path / name, 8000, channel=2), as_room[:, 2])


@pytest.mark.parametrize("name", ["cut.mp3", "phases.wav", "memo.m4a"])
def test_a_noise_or_room_is_read_as_a_clip_is(wav, tmp_path, name):
    os.truncate(wav("cut.mp3", seconds=4), (tmp_path / "cut.mp3").stat().st_size // 2)
    wav("phases.wav", audio=noise(2) * [1, -1])
    encode(tmp_path / "memo.m4a", "ipod", "aac", noise(2))
    as_noise = Recordings(tmp_path / name)[name].mono(8000, 0)
    np.testing.assert_array_equal(as_noise, decode(tmp_path / name, 8000))
    assert as_noise[-2000:].std() > 0.05
