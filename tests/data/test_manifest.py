import json

import numpy as np
import pytest
import soundfile

from ablate.augment import Event
from ablate.data import load_files
from ablate.data.readers.sources import read_source


def test_nemo_segments_select_their_stretch_of_the_recording(wav, table):
    whole, _ = soundfile.read(wav("audio/talk.wav", seconds=3), dtype="float32")
    rows = [{"duration": 0.5}, {"offset": 1.25, "duration": 0.25}, {"offset": 2.5, "duration": None}]
    lines = [
        json.dumps({"audio_filepath": "audio/talk.wav", "text": f"say {part}", "split": part, **row})
        for part, row in zip(["train", "dev", "test"], rows, strict=True)
    ]
    train, valid, test = load_files(table("manifest.json", *lines), kind="text").splits.values()
    np.testing.assert_array_equal(train.audio(0), whole[:4000])
    np.testing.assert_array_equal(valid.audio(0), whole[10_000:12_000])
    np.testing.assert_array_equal(test.audio(0), whole[20_000:])
    assert valid.batch([0]).transcripts == ["say dev"]


@pytest.mark.parametrize(
    ("column", "duration", "kept"),
    [("audio_filepath", 1.2, 1.2), ("audio_filepath", 1.99, None), ("audio_filepath", 0, None), ("path", 1.2, None)],
)
def test_only_nemo_cuts_a_file_to_its_duration_and_not_for_rounding(table, column, duration, kept):
    [entry] = read_source(table("a.jsonl", json.dumps({column: "a.wav", "duration": duration, "text": "a"})), "text")
    assert entry.given_length(2.0).duration == kept


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        ("start,end", "0,1.5", "62.5,63"),
        ("Start Time,End Time", "0:00,0:01.5", "1:02.5,0:01:03"),
        ("start_ms,end_ms", "0,1500", "62500,63000"),
        ("start,duration", "0,1.5", "62.5,0.5"),
        ("offset,end", "0,1.5", "62.5,63"),
    ],
)
def test_times_are_segments_or_events_under_any_usual_names(table, header, first, second):
    path = table("a.csv", f"path,{header},label", f"a.wav,{first},cat", f"a.wav,{second},dog")
    assert [(entry.offset, entry.duration) for entry in read_source(path, "label")] == [(0, 1.5), (62.5, 0.5)]
    assert read_source(path, "events")[0].clip.events == (Event("cat", 0, 1.5), Event("dog", 62.5, 63))


@pytest.mark.parametrize(
    ("times", "seconds", "stretch"),
    [
        ("30,40", 60, (30, 10)),
        ("30,40", 10.02, (0, None)),
        ("30,40", 9.2, (0, None)),
        ("06:30:00,06:31:00", 60, (0, None)),
        ("2024-05-01 06:30,2024-05-01 06:31", 60, (0, None)),
    ],
)
def test_a_file_that_is_already_cut_to_its_times_is_used_whole(table, times, seconds, stretch):
    [entry] = read_source(table("a.csv", "path,start,end,label", f"a.wav,{times},cat"), "label")
    entry = entry.given_length(seconds)
    assert (entry.offset, entry.duration, entry.problem) == (*stretch, "")


def test_a_segment_needs_both_its_times_or_neither(table):
    path = table("a.csv", "path,start,end,label", "a.wav,,2,cat", "b.wav,,,cat")
    assert [entry.problem for entry in read_source(path, "label")] == ["has only one of start and end", ""]


def test_times_in_samples_are_not_taken_for_those_of_a_file_that_is_already_cut(table):
    [entry] = read_source(table("a.csv", "path,start,stop,label", "a.wav,8000,24000,cat"), "label")
    assert "must be in seconds" in entry.given_length(10).problem


@pytest.mark.parametrize("header", ["set,SpeakerID", "Subset,spk_id", "partition,Speaker Name"])
def test_splits_and_speakers_go_by_other_names(table, header):
    path = table("a.csv", f"path,label,{header}", "a.wav,cat,train-clean,ann", "b.wav,cat,Test Set,bob")
    assert [(e.split, e.clip.speaker) for e in read_source(path, "label")] == [("train", "ann"), ("test", "bob")]


def test_columns_that_only_look_familiar_change_nothing(table):
    path = table("a.csv", "path,text,set,tags,start", "a.wav,hi,A,news,7", "b.wav,ho,B,sport,9")
    assert {(e.split, e.clip.label, e.offset) for e in read_source(path, "text")} == {(None, None, 0)}


def test_nemo_speaker_manifests_name_the_speaker_as_label(table):
    [entry] = read_source(table("a.jsonl", '{"audio_filepath": "a.wav", "label": "ann"}'), "speaker")
    assert entry.clip.speaker == "ann"


def test_common_voice(wav, table, each_split):
    header = "client_id\tpath\tsentence_id\tsentence\tup_votes\tdown_votes\tage\tgender\taccents\tlocale\tsegment"
    tables = {}
    for part, name in {"train": "train", "valid": "dev", "test": "test"}.items():
        wav(f"cv/clips/{name}.mp3", rate=48000)
        tables[part] = table(f"cv/{name}.tsv", header, f'id-{name}\t{name}.mp3\tf00\t"So, {name}\t2\t0\t\t\t\ten\t')
    corpus = load_files(kind="text", **tables)
    assert each_split(corpus, "text") == [['"So, train'], ['"So, dev'], ['"So, test']]
    assert each_split(corpus, "speaker") == [["id-train"], ["id-dev"], ["id-test"]]
    assert (corpus.name, corpus.sample_rate) == ("cv", 16000)


def test_esc50(wav, table, each_split):
    rows = []
    for fold in range(1, 6):
        for target, category in enumerate(["dog", "rain"]):
            name = wav(f"ESC-50/audio/{fold}-{fold}00-A-{target}.wav").name
            rows.append(f"{name},{fold},{target},{category},True,{fold}00,A")
    path = table("ESC-50/meta/esc50.csv", "filename,fold,target,category,esc10,src_file,take", *rows)
    corpus = load_files(path, kind="label")
    assert corpus.classes == ("dog", "rain")
    assert each_split(corpus, "group") == [["100", "200", "300"], ["400"], ["500"]]


def test_urbansound8k(wav, table, each_split):
    rows = []
    for fold in (1, 2, 9, 10):
        for number, name in enumerate(["dog_bark", "siren"]):
            file = wav(f"US8K/audio/fold{fold}/{fold}-{number}-0-0.wav").name
            rows.append(f"{file},{fold},58.5,62.5,1,{fold},{number},{name}")
    path = table("US8K/metadata/UrbanSound8K.csv", "slice_file_name,fsID,start,end,salience,fold,classID,class", *rows)
    corpus = load_files(path, kind="label")
    assert corpus.classes == ("dog_bark", "siren")
    assert each_split(corpus, "group") == [["1", "2"], ["9"], ["10"]]


def test_desed_rows_that_share_a_file_are_one_clip_and_an_empty_label_is_no_event(wav, table):
    tables = {}
    for part in ("train", "valid", "test"):
        for name in "ab":
            wav(f"desed/audio/{part}/{name}.wav", seconds=1)
        rows = ["a.wav\t0.500\t1.200\tDog", "b.wav\t\t\t", "a.wav\t0.000\t0.250\tSpeech"]
        tables[part] = table(f"desed/metadata/{part}/{part}.tsv", "filename\tonset\toffset\tevent_label", *rows)
    corpus = load_files(kind="events", **tables)
    assert corpus.classes == ("Dog", "Speech")
    assert corpus.splits["valid"].batch([0, 1]).events == [[Event("Speech", 0, 0.25), Event("Dog", 0.5, 1)], []]


def test_an_onset_with_a_duration_is_an_event(table):
    [entry] = read_source(table("a.csv", "path,label,onset,duration", "a.wav,dog,1,0.5"), "events")
    assert entry.clip.events == (Event("dog", 1, 1.5),)


@pytest.mark.parametrize(
    ("times", "problem"), [(",", "weak label"), ("2,1", "from 2 to 1 s"), ("-1,1", "from -1"), ("nan,1", "from nan")]
)
def test_an_event_without_sound_times_makes_its_clip_unusable(table, times, problem):
    [entry] = read_source(table("a.csv", "path,label,onset,offset", "a.wav,cat,0,1", f"a.wav,dog,{times}"), "events")
    assert problem in entry.problem
    assert entry.where == "a.csv line 3"


def test_any_column_can_be_mapped_or_ignored(table, tmp_path, wav):
    audio = wav("elsewhere/sub/a.wav")
    path = table("a.csv", "Recording,Bird Species,label,speaker", "sub\\a.wav,wren,x,y")
    columns = {"path": "Recording", "label": "Bird Species", "speaker": "none", "text": None}
    [entry] = read_source(path, "label", columns, tmp_path / "elsewhere")
    assert (entry.path, entry.clip.label, entry.clip.speaker) == (audio, "wren", None)


def test_names_that_a_spreadsheet_respelled_are_one_name(table):
    rows = ["a.wav,Caf\u00e9 noise,12,1", 'b.wav,Cafe\u0301\u00a0noise,12.0,"1,00"']
    entries = read_source(table("a.csv", "path,label,speaker,fold", *rows), "label")
    assert {(entry.clip.label, entry.clip.speaker, entry.fold) for entry in entries} == {("Café noise", "12", "1")}


def test_a_manifest_saved_by_a_spreadsheet_gives_the_same_corpus(wav, table):
    wav("a.wav", seconds=4)
    rows = [(0.5 * row, ["cat", "dog"][row % 2], ["train", "valid", "test"][row // 2]) for row in range(6)]
    clean = table("a.csv", "path,offset,duration,label,split", *(f"a.wav,{t},0.25,{c},{s}" for t, c, s in rows))
    cells = [f"a.wav;{str(t).replace('.', ',')};0,25;{c};{s.title()}\r\n;;;;" for t, c, s in rows]
    saved = table("b.csv", "\ufeffOur clips;;;;", "", "Path;Offset;Duration;LABEL;Split", *cells)
    assert load_files(saved, kind="label").fingerprint == load_files(clean, kind="label").fingerprint


@pytest.mark.parametrize(
    ("kind", "lines", "columns", "cause"),
    [
        ("events", ["filename\tevent_labels", "a.wav\tDog,Speech"], {}, "weak labels"),
        ("label", ["filename\tevent_labels", "a.wav\tDog,Speech", "b.wav\tDog", "c.wav\tSpeech"], {}, "task=tag"),
        ("label", ["path,label,start", "a.wav,dog,0", "a.wav,cat,5"], {}, "no end column"),
        ("label", ["path,label,start,end", "a.wav,dog,1 s,2 s"], {}, "start must be a plain number"),
        ("label", ["path,label,onset,offset", "a.wav,dog,0,1"], {}, "use task=events"),
        ("text", ["path,words", "a.wav,hi"], {}, "no text column; its columns are path, words.*data.columns.text"),
        ("label", ["path,label", "a.wav,dog"], {"label": "kind"}, "no column kind"),
        ("label", ["path,label", "a.wav,dog"], {"lable": "label"}, "columns.lable is not a field"),
        ("label", ["path,label,split", "a.wav,dog,holdout"], {}, "line 2: split must be train, valid or test"),
        ("label", ["path,label,split", "a.wav,dog,train", "Total,,"], {}, "line 3 has no split"),
        ("events", ["path,label,onset,offset,split", "a,x,0,1,train", "a,x,2,3,test"], {}, "in two splits"),
    ],
)
def test_a_table_that_does_not_fit_is_refused_with_the_cause(table, kind, lines, columns, cause):
    with pytest.raises(ValueError, match=cause):
        read_source(table("a.csv", *lines), kind, columns)


@pytest.mark.parametrize("root", ["/home/ann/pets", "D:\\Users\\ann\\pets", "\\\\server\\share"])
def test_another_machines_paths_lead_to_the_files_with_the_longest_tail(wav, table, tmp_path, root):
    files = [wav(f"here/{name}") for name in ("cat/1.wav", "dog/1.wav", "cat/2.wav")]
    rows = [f"{root}/{name},x" for name in ("cat/1.wav", "dog/1.wav", "dog/2.wav")]
    entries = read_source(table("lists/a.csv", "path,label", *rows), "label", None, tmp_path / "here")
    assert [entry.path.is_file() and entry.path for entry in entries] == [*files[:2], False]
