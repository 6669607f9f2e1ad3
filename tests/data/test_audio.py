import csv

import numpy as np
import pytest
import soundfile

from ablate.data.audio import decode, read_headers


def tone(hertz, rate):
    return 0.5 * np.sin(2 * np.pi * hertz * np.arange(rate) / rate)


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


def test_nan_samples_are_refused(tmp_path):
    soundfile.write(tmp_path / "nan.wav", np.array([0.0, np.nan]), 8000, subtype="FLOAT")
    with pytest.raises(ValueError, match="NaN"):
        decode(tmp_path / "nan.wav", 8000)


def test_files_from_other_tools_decode_or_are_named_as_unreadable(real_data):
    with (real_data / "formats/index.csv").open() as index:
        paths = [real_data / "formats" / row["path"] for row in csv.DictReader(index)]
    headers = read_headers(paths)
    readable = [path for path in paths if not headers[path].problem]
    assert (len(readable), len(paths)) == (35, 40)
    assert "convert it" in next(headers[path].problem for path in paths if path.suffix == ".m4a")
    for path in readable:
        assert len(decode(path, 16000)) == pytest.approx(headers[path].seconds * 16000, abs=1, rel=0.01), path
