"""Each layout gives the clips, seconds, labels, speakers and splits that its own tools would."""

import gzip
import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import soundfile

from ablate.data import load_files
from ablate.data.kinds import as_kind
from ablate.data.layouts.recognise import read_layout
from ablate.data.layouts.source import Source
from ablate.data.readers.sources import list_files, read_source

RAVEN = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)"
PARTS = {"train": "train", "valid": "validation", "test": "test"}


def clips(path=None, kind="label", **options):
    """Each clip of the corpus as its split, seconds, label and speaker."""
    corpus = load_files(path, kind=kind, **options)
    return [
        (part, length / corpus.sample_rate, plain(getattr(clip, as_kind(kind).field)), clip.speaker)
        for part, split in corpus.splits.items()
        for clip, length in zip(split.clips, split.lengths, strict=True)
    ]


def plain(label):
    is_events = isinstance(label, tuple) and not any(isinstance(each, str) for each in label)
    return [(event.label, event.onset, event.offset) for event in label] if is_events else label


def findings(path, kind="label"):
    return read_layout(Source(path, as_kind(kind), {})).findings


def pets(speakers=True):
    return [(part, 0.1, label, name if speakers else None) for part, name in PARTS.items() for label in ("cat", "dog")]


def test_speech_commands(wav, table, tmp_path):
    for name in PARTS.values():
        wav(f"sc/v2/cat/{name}_nohash_0.wav"), wav(f"sc/v2/dog/{name}_nohash_1.wav")
    noise = wav("sc/v2/_background_noise_/tap.wav")
    table("sc/v2/validation_list.txt", "cat/validation_nohash_0.wav", "", "dog\\validation_nohash_1.wav")
    table("sc/v2/testing_list.txt", "cat/test_nohash_0.wav", "dog/test_nohash_1.wav", "bed/test_nohash_0.wav")
    assert clips(tmp_path / "sc/v2") == clips(tmp_path / "sc") == clips(tmp_path / "sc/v2", "text") == pets()
    assert list(dict(findings(tmp_path / "sc").passed_over)) == [tmp_path / "sc/v2/bed/test_nohash_0", noise]


def test_speech_commands_without_its_lists_keeps_each_speaker_in_one_split(wav, tmp_path):
    for number in range(20):
        wav(f"sc/{['no', 'yes'][number % 2]}/f{number // 4}_nohash_{number}.wav")
    assert len({(part, speaker) for part, _, _, speaker in clips(tmp_path / "sc")}) == 5


def test_librispeech(wav, table, tmp_path):
    subsets = {"train-clean-100": "19", "train-other-500": "20", "dev-clean": "84", "test-clean": "61"}
    for subset, speaker in subsets.items():
        wav(f"ls/LibriSpeech/{subset}/{speaker}/7/{speaker}-7-0000.flac")
        table(f"ls/LibriSpeech/{subset}/{speaker}/7/{speaker}-7.trans.txt", f"{speaker}-7-0000 IT'S  {speaker}")
    parts = ["train", "train", "valid", "test"]
    expected = [(part, 0.1, f"IT'S {speaker}", speaker) for part, speaker in zip(parts, subsets.values(), strict=True)]
    assert clips(tmp_path / "ls/LibriSpeech", "text") == clips(tmp_path / "ls", "text") == expected
    assert {entry.clip.speaker for entry in read_source(tmp_path / "ls", "speaker")} == set(subsets.values())
    assert "train-clean-100, train-other-500 together" in findings(tmp_path / "ls/LibriSpeech", "text").guesses[0]


@pytest.mark.parametrize("pattern", ["{}_set", "data/{}", "My {} data 2"])
def test_folders_of_splits_go_by_many_names(wav, tmp_path, pattern):
    for name in PARTS.values():
        wav(f"set/{pattern.format(name)}/cat/a.wav"), wav(f"set/{pattern.format(name)}/dog/a.wav")
    assert clips(tmp_path / "set") == pets(speakers=False)


@pytest.mark.parametrize(
    ("pattern", "parts"),
    [("{part}/{label}", ["fold1", "Fold_2", "fold10"]), ("{label}/{part}", ["train", "val", "test"])],
)
def test_folds_and_splits_within_classes(wav, tmp_path, pattern, parts):
    for part in parts:
        for label in ("cat", "dog"):
            wav(f"set/{pattern.format(part=part, label=label)}/{part}.wav")
    expected = [(split, 0.1, label, part) for split, part in zip(PARTS, parts, strict=True) for label in ("cat", "dog")]
    assert clips(tmp_path / "set", speaker_pattern=r"(\w+)\.wav") == expected


def test_a_development_set_is_trained_on_if_nothing_else_is(wav, tmp_path):
    for number in range(8):
        wav(f"set/{'development' if number < 6 else 'evaluation'}/{number % 2}/{number}.wav")
    folders = [folder for *_, folder in clips(tmp_path / "set", speaker_pattern=r"(\d)\.wav")]
    assert (sorted(folders[:6]), folders[6:]) == (list("012345"), ["6", "7"])


@pytest.mark.parametrize("names", [["training_set", "test_set"], ["fold1", "fold2"], ["shard_0", "shard_1"]])
def test_parts_of_a_corpus_never_become_classes_unasked(wav, tmp_path, names):
    for name in names:
        wav(f"set/{name}/a.wav")
    with pytest.raises(ValueError, match=r"look like parts of a corpus.*data\.layout=subfolders"):
        read_source(tmp_path / "set", "label")
    assert {entry.clip.label for entry in read_source(tmp_path / "set", "label", layout="subfolders")} == set(names)


def test_classes_may_hold_the_name_of_a_split(wav, tmp_path):
    for name in ("siren", "test_tone", "train"):
        wav(f"set/{name}/a.wav")
    assert [entry.clip.label for entry in read_source(tmp_path / "set", "label")] == ["siren", "test_tone", "train"]


def test_audiofolder_with_metadata_at_the_top_or_in_each_split(wav, table, tmp_path):
    rows = []
    for name in PARTS.values():
        for shard, label in enumerate(["cat", "dog"]):
            wav(f"top/data/{name}/{shard:03}/a.wav"), wav(f"each/{name}/{shard:03}/a.wav")
            rows.append(f"data/{name}/{shard:03}/a.wav,{label},{name},x")
        table(f"each/{name}/metadata.csv", "file_name,label,speaker", f"000/a.wav,cat,{name}", f"001/a.wav,dog,{name}")
    top, extra = table("top/metadata.csv", "file_name,label,speaker,mood", *rows), wav("top/data/train/000/b.wav")
    assert clips(top) == clips(top.parent) == clips(tmp_path / "each") == pets()
    found = findings(top.parent)
    assert (found.layouts, found.unused_columns) == (("audiofolder",), ("mood",))
    assert found.passed_over == ((extra, "not in the metadata"),)


@pytest.mark.parametrize("column", ["label", "remark"])
def test_metadata_that_adds_nothing_leaves_a_folder_of_classes_as_it_is(wav, table, tmp_path, column):
    names = [wav(f"set/{label}/{number}.wav") for label in ("cat", "dog") for number in range(3)]
    before = read_source(tmp_path / "set", "label")
    rows = [f"{name.parent.name}/{name.name},{len(set(name.parent.name) & {'c'})}" for name in names[::-1]]
    table("set/metadata.csv", f"file_name,{column}", *rows)
    assert read_source(tmp_path / "set", "label") == before


def test_parquet_with_audio_and_class_names(wav, tmp_path):
    features = {"label": {"names": ["dog", "cat"], "_type": "ClassLabel"}, "audio": {"_type": "Audio"}}
    (tmp_path / "hub/data").mkdir(parents=True)
    for name in PARTS.values():
        for shard in range(2):
            audio = {"bytes": wav("a.flac").read_bytes(), "path": "a.flac" if shard else None}
            rows = pa.table({"audio": [audio], "label": [1 - shard], "speaker_id": [name]})
            rows = rows.replace_schema_metadata({"huggingface": json.dumps({"info": {"features": features}})})
            pq.write_table(rows, tmp_path / f"hub/data/{name}-0000{shard}-of-00002.parquet")
    assert clips(tmp_path / "hub") == pets()
    assert findings(tmp_path / "hub").guesses == ()


def cut(name, file, start, duration, *supervisions, **recording):
    sources = [{"type": "file", "channels": [0, 1], "source": file}]
    keys = ("id", "start", "duration", "text", "speaker")
    supervisions = [dict(zip(keys, each, strict=True)) for each in supervisions]
    recording = {"id": file, "sources": sources, **recording}
    times = {"start": start, "duration": duration}
    return {"id": name, **times, "channel": 1, "supervisions": supervisions, "recording": recording, "type": "MonoCut"}


def test_lhotse_cuts(wav, tmp_path):
    (tmp_path / "egs/data").mkdir(parents=True)
    for seed, name in enumerate(PARTS.values()):
        stereo = np.random.default_rng(seed).uniform(-0.3, 0.3, (24000, 2))
        file = f"download/{wav(f'egs/download/{name}.wav', audio=stereo).name}"
        cuts = [
            cut("a", file, 1, 1, ("a0", 0.25, 0.1, "cat", name), ("a1", 0.95, 0.1, "dog", name)),
            cut("b", file, 2, 1, ("a1", -0.05, 0.1, "dog", name)),
            cut("c", file, 0, 1, ("c0", 0, 1, "cat", name), transforms=[{"name": "Speed", "kwargs": {"factor": 0.9}}]),
        ]
        text = "\n".join(map(json.dumps, cuts))
        (tmp_path / f"egs/data/cuts_{name}.jsonl.gz").write_bytes(gzip.compress(text.encode()))
    assert clips(tmp_path / "egs/data", "text") == clips(tmp_path / "egs/data") == pets()
    audio = load_files(tmp_path / "egs/data", kind="text").splits["test"].audio(0)
    np.testing.assert_array_equal(audio, soundfile.read(tmp_path / "egs" / file, dtype="float32")[0][10000:10800, 1])
    assert [clip[1:3] for clip in clips(tmp_path / "egs/data", "events")[:2]] == [
        (1, [("cat", 0.25, 0.35), ("dog", 0.95, 1)]),
        (1, [("dog", 0, 0.05)]),
    ]


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"supervisions": [{"id": "a0", "start": 0, "duration": 1, "speaker": "ann"}]}, "has no text"),
        ({"recording": {"id": "r", "sources": [{"type": "command", "channels": [1], "source": "true"}]}}, "never"),
        ({"channel": [0, 1], "supervisions": [{"id": "a0", "start": 0, "duration": 1, "channel": 1, "text": ""}]}, ""),
    ],
)
def test_what_a_lhotse_cut_lacks_is_named(table, change, problem):
    whole = cut("b", "b.wav", 0, 1, ("b0", 0, 1, "hi", "ann"))
    first, _ = read_source(table("cuts.jsonl", json.dumps(whole | change), json.dumps(whole)), "text")
    assert problem in first.problem if problem else (first.problem, first.channel) == ("", 1)


def test_fsd50k(wav, table):
    for number in range(3):
        wav(f"fsd/FSD50K.{'dev' if number < 2 else 'eval'}_audio/{number}.wav")
    dev = table("fsd/FSD50K.ground_truth/dev.csv", "fname,labels,mids,split", '0,"Dog,Bark",x,train', "1,Dog,x,val")
    test = table("fsd/FSD50K.ground_truth/eval.csv", "fname,labels,mids", "2,Bark,x")
    expected = [("train", 0.1, ("Bark", "Dog"), None), ("valid", 0.1, ("Dog",), None), ("test", 0.1, ("Bark",), None)]
    assert clips(dev, "tags", test=test) == expected


def test_audioset(wav, table):
    names = {"train": ("Y-a_1.wav", 1), "valid": ("Yb_30.000_31.000.flac", 1), "test": ("c.wav", 32)}
    tables = {}
    for (part, (name, seconds)), video in zip(names.items(), ["-a_1", "Yb", "c"], strict=True):
        wav(f"as/audios/{part}/{name}", seconds=seconds)
        lines = ["# Segments csv", "# num_ytids=1, num_segs=1", "# YTID, start_seconds, end_seconds, positive_labels"]
        tables[part] = table(f"as/metadata/{part}_segments.csv", *lines, f'{video}, 30.000, 31.000, "/m/1,/m/2"')
    table("as/metadata/class_labels_indices.csv", "index,mid,display_name", '0,/m/1,"Chirp, tweet"', '1,/m/2,"Dog"')
    assert clips(kind="tags", **tables) == [(part, 1, ("Chirp, tweet", "Dog"), None) for part in PARTS]


def test_desed_tables_find_audio_in_a_folder_of_another_name(wav, table, tmp_path):
    found, weak = wav("d/audio/train/strong_label_real/Ya.wav"), wav("d/audio/train/weak/Yb.wav")
    wav("d/audio/train/strong_label_real_16k/Ya.wav")
    header, rows = "filename\tonset\toffset\tevent_label", ["Ya.wav\t0\t0.1\tDog", "Yz.wav\t0\t0.1\tDog"]
    strong = table("d/metadata/train/audioset_strong.tsv", header, *rows)
    assert [entry.path.is_file() and entry.path for entry in read_source(strong, "events")] == [found, False]
    assert str(found.parent) in findings(strong, "events").guesses[0]
    [entry] = read_source(table("d/metadata/train/weak.tsv", "filename\tevent_labels", "Yb\tDog,Cat"), "tags")
    assert (entry.path, entry.clip.value) == (weak, ("Cat", "Dog"))


def test_audio_that_could_be_in_either_of_two_folders_is_not_guessed(wav, table):
    wav("near/a.wav"), wav("far/a.wav")
    with pytest.raises(ValueError, match=r"could be any of .*far.*near.*data\.audio_root"):
        read_source(table("a.csv", "path,label", "a.wav,dog"), "label")


AUDACITY_ROWS = [
    "0.500000\t0.600000\tcat",
    "\\\t100.0\t900.0",
    "1,000000\t1,100000\tdog",
    "1.5\t1.5\tpoint",
    "1.6\t1.7\t",
]
RAVEN_ROWS = [
    f"{number}\t{view} 1\t1\t{times}\t100\t900\t\t{label}"
    for number, times, label in [(1, "0.5\t0.6", "cat"), (2, "1.0\t1.1", "dog")]
    for view in ("Waveform", "Spectrogram")
]
EVENTS = [(part, 2, [("cat", 0.5, 0.6), ("dog", 1, 1.1)], None) for part in PARTS]


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("audio/{}/a.txt", AUDACITY_ROWS),
        ("labels/{}/A_labels.txt", ["My labels", '"0.5";"0.6";"cat"', ";;", "1.0 1.1 dog"]),
        ("audio/{}/a.Table.1.selections.txt", [f"{RAVEN}\tAnnotation\tSpecies", *RAVEN_ROWS]),
    ],
)
def test_annotations_for_each_recording(wav, table, tmp_path, name, lines):
    for part in PARTS:
        wav(f"field/audio/{part}/a.wav", seconds=2), table(f"field/{name.format(part)}", *lines)
    bare = wav("field/audio/train/bare.wav")
    assert clips(tmp_path / "field", "events") == EVENTS
    assert clips(tmp_path / "field") == pets(speakers=False)
    windows = load_files(tmp_path / "field", kind="tags", window=1).splits["test"]
    assert windows.batch([0, 1]).labels.tolist() == [[1, 0], [0, 1]]
    assert (bare, "has no annotations") in findings(tmp_path / "field", "events").passed_over
    assert len(list_files(tmp_path / "field")) >= 3

    table("field/audio/train/bare.txt")
    assert ("train", 0.1, [], None) in clips(tmp_path / "field", "events")


def test_annotations_joined_into_one_file(wav, table):
    raven, audacity = [f"{RAVEN}\tBegin Path\tFile Offset (s)\tAnnotation"], []
    for place, part in enumerate(PARTS):
        wav(f"field/{part}/a.wav", seconds=2)
        for start, label in [(0.5, "cat"), (1, "dog")]:
            times = f"{2 * place + start}\t{2 * place + start + 0.1}"
            raven += [f"1\tSpectrogram 1\t{c}\t{times}\t0\t9\tC:\\x\\{part}\\a.wav\t{start}\t{label}" for c in (1, 2)]
            audacity.append(f"{part}/a.wav\t{start}\t{start + 0.1}\t{label}")
    assert clips(table("field/raven.txt", *raven), "events") == EVENTS
    assert clips(table("field/tracks.txt", *audacity), "events") == EVENTS


def test_raven_times_that_may_run_on_across_recordings_are_refused(wav, table):
    wav("a.wav"), wav("b.wav")
    rows = ["1\tS\t1\t1\t2\t0\t9\ta.wav\tcat", "2\tS\t1\t61\t62\t0\t9\tb.wav\tcat"]
    path = table("all.txt", f"{RAVEN}\tBegin File\tAnnotation", *rows)
    with pytest.raises(ValueError, match=r"add the measurement File Offset \(s\)"):
        read_source(path, "events")
    assert read_source(path, "events", {"offset": "Begin Time (s)"})[1].clip.events[0].onset == 61


def test_where_two_layouts_fit_the_user_is_asked_to_name_one(wav, table, tmp_path):
    for site in ("north", "south"):
        wav(f"field/{site}/a.wav", seconds=2), table(f"field/{site}/a.txt", *AUDACITY_ROWS)
    with pytest.raises(ValueError, match=r"data\.layout=subfolders or data\.layout=audacity"):
        read_source(tmp_path / "field", "label")
    for layout, labels in {"subfolders": {"north", "south"}, "audacity": {"cat", "dog"}}.items():
        assert {entry.clip.label for entry in read_source(tmp_path / "field", "label", layout=layout)} == labels
    for layout, cause in {"lhotse": "is not laid out as lhotse", "excel": "must be one of subfolders, table"}.items():
        with pytest.raises(ValueError, match=cause):
            read_source(tmp_path / "field", "label", layout=layout)
