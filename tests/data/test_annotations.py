"""The columns and fields of each tool that marks stretches mean what its own writer means by them."""

import csv
import json
import unicodedata

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from praatio import textgrid

from ablate.data.readers.sources import read_source
from ablate.errors import InputError

RAVEN = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)"
BIRDNET = f"{RAVEN}\tCommon Name\tSpecies Code\tConfidence\tBegin Path\tFile Offset (s)"


@pytest.fixture
def field(wav, tmp_path):
    wav("field/dawn.wav"), wav("field/dusk call.wav")
    return tmp_path / "field"


def events(path, **columns):
    entries = read_source(path, "events", columns)
    assert all(entry.path.is_file() and not entry.problem for entry in entries)
    return {entry.path.stem: [(e.label, e.onset, e.offset) for e in entry.clip.events] for entry in entries}


@pytest.mark.parametrize("name", ["dawn.marks.txt", "dawn.wav.txt", "labels/DAWN - final.txt", "marks_dawn.txt"])
def test_annotations_pair_with_the_recordings_that_exist(field, table, name):
    table(f"field/{name}", "1\t2\towl")
    assert events(field) == {"dawn": [("owl", 1, 2)]}


def test_a_number_in_the_name_is_of_another_recording(field, table):
    table("field/dawn_2.txt", "1\t2\towl")
    assert "not found" in read_source(field, "events")[0].problem


def test_raven_tables_share_one_column_of_labels_and_keep_their_channels(field, table):
    for name, channel, remark in [("dawn", 1, ""), ("dusk call", 2, "faint")]:
        row = f"1\tSpectrogram 1\t{channel}\t1\t2\t{remark}\towl"
        table(f"field/{name}.Table.1.selections.txt", f"{RAVEN}\tAnnotation\tSpecies", row)
    assert events(field) == {"dawn": [("owl", 1, 2)], "dusk call": [("owl", 1, 2)]}
    assert [entry.channel for entry in read_source(field, "events")] == [0, 1]


@pytest.mark.parametrize(
    ("ending", "header", "call", "no_call"),
    [
        (
            "selection.table.txt",
            BIRDNET,
            "1\tSpectrogram 1\t1\t3.0\t6.0\tTawny Owl\ttawowl1\t0.9000\t/in/dawn.wav\t3.0",
            "1\tSpectrogram 1\t1\t0\t3\tnocall\tnocall\t1.0\t/in/dusk call.wav\t0",
        ),
        ("results.txt", "", "3.0\t6.0\tStrix aluco, Tawny Owl\t0.9000", ""),
        (
            "results.csv",
            "Start (s),End (s),Scientific name,Common name,Confidence,File",
            "3.0,6.0,Strix aluco,Tawny Owl,0.9000,C:\\in\\dawn.wav",
            "",
        ),
        (
            "results.kaleidoscope.csv",
            "INDIR,FOLDER,IN FILE,OFFSET,DURATION,scientific_name,common_name,confidence",
            "/home,in,dawn.wav,3.0,3.0,Strix aluco,Tawny Owl,0.9000",
            "",
        ),
    ],
)
def test_all_of_birdnets_outputs_agree(field, table, ending, header, call, no_call):
    table(f"field/dawn.BirdNET.{ending}", header, call), table(f"field/dusk call.BirdNET.{ending}", header, no_call)
    assert events(field) == {"dawn": [("Tawny Owl", 3, 6)], "dusk call": []}
    assert {entry.channel for entry in read_source(field, "events")} == {None}


def save_grid(path, form="long_textgrid", **tiers):
    grid = textgrid.Textgrid()
    grid.addTier(textgrid.PointTier("peaks", [(0.5, "H")], 0, 20))
    for name, intervals in tiers.items():
        grid.addTier(textgrid.IntervalTier(name, intervals, 0, 20))
    grid.save(str(path), form, includeBlankSpaces=True)
    return path


@settings(max_examples=25, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(
    st.lists(st.from_regex(r'[aŋ][b"=!1 ]{0,4}[ab"]', fullmatch=True), min_size=1, max_size=5),
    st.sampled_from([0.00005, 0.25, 1]),
    st.sampled_from(["long_textgrid", "short_textgrid"]),
    st.sampled_from(["utf-8", "utf-16"]),
)
def test_a_textgrid_gives_its_intervals_in_either_form_and_encoding(field, texts, shift, form, encoding):
    intervals = [(2 * place + shift, 2 * place + 1.5, " ".join(text.split())) for place, text in enumerate(texts)]
    path = save_grid(field / "dawn.TextGrid", form, calls=intervals)
    path.write_text(path.read_text("utf-8"), encoding)
    assert events(field) == {"dawn": [(text, start, end) for start, end, text in intervals]}


def test_of_several_tiers_the_user_names_one_or_makes_them_speakers(field):
    path = save_grid(field / "dawn.TextGrid", ann=[(1, 2, "hello")], bob=[(3, 4, "hi")])
    with pytest.raises(InputError, match=r"several tiers \(ann, bob\)"):
        events(field)
    assert events(field, label="bob") == {"dawn": [("hi", 3, 4)]}
    turns = read_source(field, "text", {"speaker": "tier"})
    assert [(e.clip.speaker, e.clip.text, e.offset) for e in turns] == [("ann", "hello", 1), ("bob", "hi", 3)]
    path.write_text(path.read_text()[:-60])
    with pytest.raises(InputError, match="cut off"):
        events(field, label="bob")


def test_one_tier_may_give_the_speakers_of_another(field):
    save_grid(field / "dawn.TextGrid", words=[(1, 2, "hi"), (3, 4, "yo")], phones=[(1, 2, "h")], who=[(0, 3, "Ann")])
    turns = read_source(field, "text", {"label": "words", "speaker": "who"})
    assert [(entry.clip.speaker, entry.clip.text) for entry in turns] == [("Ann", "hi"), (None, "yo")]


def test_a_textgrid_of_points_is_not_one_without_events(field):
    save_grid(field / "dawn.TextGrid")
    with pytest.raises(InputError, match="only point tiers"):
        events(field)


def rttm(table, *turns):
    lines = [f"SPEAKER {file} 1 {start} 0.5 <NA> <NA> {name} <NA> <NA>" for file, start, name in turns]
    return table("field/all.rttm", ";; by hand", "SPKR-INFO dawn 1 <NA> <NA> <NA> unknown ann <NA> <NA>", *lines)


@pytest.mark.parametrize("name", ["waveform", "<NA>", "dusk_call"])
def test_an_rttm_file_that_cannot_name_its_recording_is_named_for_it(field, table, name):
    table("field/dusk call.rttm", f"SPEAKER {name} 1 1 1 <NA> <NA> ann <NA> <NA>")
    assert events(field) == {"dusk call": [("ann", 1, 2)]}


def test_a_named_recording_may_have_a_longer_name_or_another_suffix(field, wav, table):
    wav("field/ES2002a.Mix-Headset.wav")
    assert set(events(rttm(table, ("ES2002a", 1, "ann"), ("dawn.sph", 1, "ann")))) == {"ES2002a.Mix-Headset", "dawn"}


@pytest.mark.parametrize("name", ["{}.rttm", "rttm/{}/all.rttm"])
def test_annotations_that_are_named_for_splits_give_them(field, wav, table, name):
    for split, recording in {"train": "dawn", "test": wav("field/noon.wav").stem}.items():
        table(f"field/{name.format(split)}", f"SPEAKER {recording} 1 1 1 <NA> <NA> ann <NA> <NA>")
    assert {e.path.stem: e.split for e in read_source(field, "events")} == {"dawn": "train", "noon": "test"}
    assert {entry.split for entry in read_source(field, "events", rules=1)} == {None}


def test_a_reference_and_a_hypothesis_are_not_merged(field, table):
    for folder in ("ref", "hyp"):
        table(f"field/{folder}/dawn.rttm", "SPEAKER dawn 1 1 1 <NA> <NA> ann <NA> <NA>")
    with pytest.raises(InputError, match="both seem to be about"):
        events(field)


def test_rttm_gives_turns_with_a_start_and_a_duration(field, table):
    path = rttm(table, ("dawn", 1, "ann"), ("dawn", 2.25, "bob"))
    assert events(field) == events(path) == {"dawn": [("ann", 1, 1.5), ("bob", 2.25, 2.75)]}
    assert events(field, label="type") == {"dawn": [("speech", 1, 1.5), ("speech", 2.25, 2.75)]}
    with pytest.raises(InputError, match="line 3 must read SPEAKER"):
        events(rttm(table, ("dusk call", 1, "ann")))
    with pytest.raises(InputError, match="line 1 must read SPEAKER"):
        events(table("field/all.rttm", "dawn 1 1 0.5 <NA> <NA> ann <NA> <NA>"))


@pytest.mark.parametrize("first", ["SPEAKER_00", "speaker1", "A"])
def test_speakers_that_each_recording_numbers_anew_are_different_people(field, wav, table, first):
    wav("field/noon.wav")
    path = rttm(table, ("dawn", 1, first), ("noon", 1, first))
    assert len({entry.clip.speaker for entry in read_source(path, "speaker")}) == 2
    assert len({entry.clip.speaker for entry in read_source(path, "speaker", {"speaker": "name"})}) == 1


ADDRESSES = ["/data/local-files/?d=birds/dawn.wav", "/data/upload/3/0a1b2c3d-dusk_call.wav"]


def export(field, form, control, results):
    """A task for each recording, with one result for each value, as Label Studio writes that form."""
    tasks = []
    for number, (address, values) in enumerate(zip(ADDRESSES, results, strict=True), 1):
        result = [{"from_name": control, "to_name": "audio", "value": value} for value in values]
        annotations = [{"result": result}, {"result": [], "was_cancelled": True}]
        whole = {"id": number, "annotations": annotations, "predictions": [], "data": {"audio": address}}
        plain = values and "start" not in values[0] and next(iter(values[0].values()))[0]
        answer = plain or (json.dumps(values) if form == "csv" else values)
        flat = {"audio": address, "id": number, control: answer if values else "", "annotation_id": 7, "lead_time": 2}
        tasks.append(whole if form == "json" else flat)
    with (field / f"project-3.{form}").open("w", newline="") as file:
        if form == "csv":
            csv.writer(file).writerows([tasks[0], *(task.values() for task in tasks)])
        else:
            json.dump(tasks, file)
    return field / f"project-3.{form}"


@pytest.mark.parametrize("form", ["json", "min.json", "csv"])
def test_label_studios_exports_agree(field, form):
    path = export(field, form, "label", [[{"start": 1, "end": 2.5, "channel": 0, "labels": ["owl", "wind"]}], []])
    assert events(path) == events(field) == {"dawn": [("owl", 1, 2.5), ("wind", 1, 2.5)], "dusk call": []}
    export(field, form, "topic", [[{"choices": ["owl"]}], [{"choices": ["wind, strong"]}]])
    assert [entry.clip.label for entry in read_source(path, "label")] == ["owl", "wind, strong"]
    export(field, form, "transcription", [[{"text": ["Good morning"]}], [{"text": ["Well, night"]}]])
    assert [entry.clip.text for entry in read_source(path, "text")] == ["Good morning", "Well, night"]


@pytest.mark.parametrize("form", ["json", "min.json", "csv"])
def test_an_annotation_without_a_choice_has_no_tags(field, form):
    path = export(field, form, "topic", [[{"choices": ["owl"]}], []])
    assert [entry.clip.value for entry in read_source(path, "tags")] == [("owl",), ()]


def test_a_row_of_totals_is_no_clip(field):
    path = export(field, "csv", "topic", [[{"choices": ["owl"]}]] * 2)
    path.write_text(path.read_text() + "Total,3,2,14,4\n")
    assert len(read_source(path, "label")) == 2


def test_an_answer_replaces_the_text_that_it_began_with(field, table):
    result = {"from_name": "transcription", "value": {"text": ["right"]}}
    data = {"source": "old.wav", "audio": ADDRESSES[0], "transcription": "rite"}
    path = table("field/p.json", json.dumps([{"annotations": [{"result": [result]}], "data": data}]))
    assert [(entry.path.name, entry.clip.text) for entry in read_source(path, "text")] == [("dawn.wav", "right")]


def test_a_flat_export_gives_a_lone_region_its_choice_too(field, table):
    regions = [{"start": start, "end": start + 1, "labels": ["speech"]} for start in (1, 3)]
    tasks = [{"label": regions[:1], "mood": "sad"}, {"label": regions, "mood": ["glad", "sad"]}]
    path = table("field/p.json", json.dumps([t | {"audio": a} for t, a in zip(tasks, ADDRESSES, strict=True)]))
    entries = read_source(path, "label", {"label": "mood"})
    assert [(entry.offset, entry.clip.label) for entry in entries] == [(1, "sad"), (1, "glad"), (3, "sad")]


@pytest.mark.parametrize("forms", [("NFC", "NFD"), ("NFD", "NFC")])
def test_accents_match_whether_or_not_they_are_composed(wav, table, forms):
    on_disk, listed = (unicodedata.normalize(form, "été.wav") for form in forms)
    wav(on_disk)
    task = {"audio": f"/data/upload/1/0a1b2c3d-{listed}", "id": 1, "topic": "owl"}
    for path in (table("p.json", json.dumps([task])), table("t.csv", "path,label", f"{listed},owl")):
        assert read_source(path, "label")[0].path.is_file()


def test_an_export_that_was_cut_off_is_refused(field):
    path = export(field, "json", "topic", [[{"choices": ["owl"]}]] * 2)
    path.write_text(path.read_text()[:-20])
    with pytest.raises(InputError, match="cut off"):
        read_source(path, "label")
