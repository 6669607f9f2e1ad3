import numpy as np
import pytest
import soundfile

from ablate.data import load_files
from ablate.data.readers.sources import read_source


def test_a_recipes_directories_load_with_their_segments(wav, table, tmp_path, each_split):
    for part in ("train", "dev", "test"):
        path = wav(f"recipe/corpus/{part} 1.wav", seconds=1)
        table(f"recipe/data/{part}/wav.scp", f"rec corpus/{path.name}")
        table(f"recipe/data/{part}/segments", "one rec 0.25 0.5", "two rec 0.5 -1")
        table(f"recipe/data/{part}/text", "two GOOD  BYE", "one HELLO")
        table(f"recipe/data/{part}/utt2spk", f"one {part}-voice", f"two {part}-voice")
    corpus = load_files(tmp_path / "recipe/data", kind="text")
    test, (whole, _) = corpus.splits["test"], soundfile.read(path, dtype="float32")
    assert test.batch([0, 1]).transcripts == ["HELLO", "GOOD BYE"]
    np.testing.assert_array_equal(test.audio(0), whole[2000:4000])
    np.testing.assert_array_equal(test.audio(1), whole[4000:])
    assert each_split(corpus, "speaker") == [["train-voice"], ["dev-voice"], ["test-voice"]]


def test_an_utterance_named_as_its_own_speaker_has_none_and_is_on_the_first_channel(table):
    table("d/text", "one HELLO")
    table("d/utt2spk", "one one")
    [entry] = read_source(table("d/wav.scp", "one one.wav").parent, "text")
    assert (entry.clip.speaker, entry.channel) == (None, 0)


def test_the_fifth_field_of_a_segment_is_its_channel(table):
    table("d/text", "one HELLO", "two")
    table("d/segments", "one call 0 1 0", "two call 0 1 1")
    entries = read_source(table("d/wav.scp", "call call.wav").parent, "text")
    assert [(entry.channel, entry.clip.text) for entry in entries] == [(0, "HELLO"), (1, "")]


@pytest.mark.parametrize(
    ("command", "file", "channel"),
    [
        ("flac -c -d -s x.flac", "x.flac", 0),
        ("/usr/bin/flac -cds 'my x.flac'", "my x.flac", 0),
        ("sox x.wav -t wav -", "x.wav", 0),
        ("sox -c 1 -t wavpcm -e signed-integer x.wav -t wavpcm -", "x.wav", 0),
        ("sox x.wav -c 1 -t wav -", "x.wav", None),
        ("sox -G x.wav -r16000 --channels 1 --type wav - rate -v 16k", "x.wav", None),
        ("ffmpeg -i x.mp3 -f wav -ar 16000 -ab 16 -ac 1 -", "x.mp3", None),
        ("sox x.mp3 -r 16k -b 16 -e signed-integer -t wav - remix 2", "x.mp3", 1),
        ("$KALDI_ROOT/tools/sph2pipe -f wav -p -c 2 x.sph", "x.sph", 1),
        ("ffmpeg -threads 1 -i x.m4a -ar 16000 -map_channel 0.0.1  -f wav -threads 1 pipe:1", "x.m4a", 1),
    ],
)
def test_a_command_that_only_decodes_stands_for_its_file(table, tmp_path, command, file, channel):
    table("d/text", "one HELLO")
    [entry] = read_source(table("d/wav.scp", f"one {command} |").parent, "text")
    assert (entry.path, entry.channel) == (tmp_path / "d" / file, channel)


@pytest.mark.parametrize(
    "command",
    [
        "touch {ran}",
        "flac -cds x.flac; touch {ran}",
        "flac -cds x.flac | sox -t wav - -t wav - speed 0.9",
        "flac -cds --skip=100 x.flac",
        "sox x.wav -t wav - speed 0.9",
        "sox -r 8000 x.wav -t wav -",
        "sox x.wav y.wav -t wav -",
        "ffmpeg -ss 3 -i x.m4a -f wav -",
    ],
)
def test_any_other_command_is_refused_and_never_run(table, tmp_path, command):
    table("d/text", "one HELLO")
    table("d/wav.scp", f"one {command.format(ran=tmp_path / 'ran')} | ")
    with pytest.raises(ValueError, match=r"d/wav\.scp line 1 is a piped command"):
        load_files(tmp_path / "d", kind="text", skip_bad=True)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("kind", "name", "lines", "cause"),
    [
        ("text", "text", ["one A", "one B"], "text line 2 repeats the id one"),
        ("text", "segments", ["one one soon"], "segments line 1 must hold"),
        ("text", "wav.scp", [], "lists no recordings"),
        ("speaker", "text", ["one A"], "no file named utt2spk"),
        ("events", "text", ["one A"], "no event times"),
    ],
)
def test_a_broken_directory_is_refused_with_the_cause(table, kind, name, lines, cause):
    table("d/wav.scp", "one one.wav")
    table("d/text", "one A")
    with pytest.raises((ValueError, FileNotFoundError), match=cause):
        read_source(table(f"d/{name}", *lines).parent, kind)
