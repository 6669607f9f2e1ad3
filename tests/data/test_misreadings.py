"""Data that could be taken for something else is read rightly, refused, or comes with the guess that was made."""

import itertools

import pytest

from ablate.data import load_files
from ablate.data.audio.files import decode
from ablate.data.readers.sources import read_source
from ablate.errors import InputError
from tests.data.sounds import noise

PETS = ("cat", "dog")


def guesses(path, kind="label"):
    return " ".join(load_files(path, kind=kind).findings.guesses)


@pytest.mark.parametrize(("header", "frame"), [(b"#!AMR\n", b"\x3c" + bytes(31)), (b"#!AMR-WB\n", b"\x14" + bytes(32))])
def test_amr_has_20_ms_in_a_frame(tmp_path, header, frame):
    (tmp_path / "call.amr").write_bytes(header + frame * 50)
    assert len(decode(tmp_path / "call.amr", 8000)) == 8000


@pytest.mark.parametrize(
    "cells", [("1,0", "1,2", "0"), ("('1', '0')", "{'2', '1'}", "('0',)"), ("(1, 0)", "{1, 2}", "(0,)")]
)
def test_tags_as_numbers_tuples_and_sets(table, cells):
    path = table("t.csv", "path,tags", *(f'{row}.wav,"{cell}"' for row, cell in enumerate(cells)))
    assert [entry.clip.value for entry in read_source(path, "tags")] == [("0", "1"), ("1", "2"), ("0",)]


@pytest.mark.parametrize("cell", ["cat+dog", "cat / dog", "cat & dog"])
def test_tags_between_other_marks_are_refused(table, cell):
    with pytest.raises(InputError, match="seems to part its tags"):
        read_source(table("t.csv", "path,tags", "a.wav,cat", "b.wav,dog", f"c.wav,{cell}"), "tags")


@pytest.mark.parametrize("mark", ",;")
def test_commas_within_a_list_follow_the_setting(table, mark):
    path = table("t.csv", "path,tags", 'a.wav,"Chirp, tweet"', f'b.wav,"Dog{mark}Chirp, tweet"')
    with pytest.raises(InputError, match="could be one tag or 2"):
        read_source(path, "tags")
    assert read_source(path, "tags", tag_commas="keep")[1].clip.value == ("Chirp, tweet", "Dog")
    assert read_source(path, "tags", tag_commas="split")[1].clip.value == ("Chirp", "Dog", "tweet")


def test_times_under_other_names(wav, table):
    rows = [f"{wav(f'{file}.wav', 0.2).name},{at / 10},{(at + 1) / 10},{PETS[at]}" for file in "abc" for at in (0, 1)]
    entries = read_source(table("t.csv", "File,Start (s),End (s),Label", *rows), "label")
    assert [(entry.offset, entry.duration) for entry in entries] == [(0, 0.1), (0.1, 0.1)] * 3
    path = table("t.csv", "path,t0,t1,label", *rows)
    assert "If two of t0, t1 are the times" in guesses(path, "tags")
    with pytest.raises(InputError, match="If two of t0, t1 are the times"):
        read_source(path, "label")


def test_missing_values_are_pointed_out(wav, table):
    rows = [f"{wav(f'{n}.wav').name},{['cat', 'NA'][n % 2]},{['a', 'b', 'c', ''][n // 2]}" for n in range(8)]
    found = guesses(table("t.csv", "path,label,speaker", *rows))
    assert "NA in label was taken for a name" in found
    assert "not known (2 clips)" in found


@pytest.mark.parametrize("parts", [("train", "holdout"), ("TrainAudio", "TestAudio")])
def test_splits_of_other_names_are_no_classes(wav, tmp_path, parts):
    for part, label in itertools.product(parts, PETS):
        wav(f"c/{part}/{label}/a.wav")
    with pytest.raises(InputError, match=r"Name them with data\.train"):
        read_source(tmp_path / "c", "label")
    assert {entry.clip.label for entry in read_source(tmp_path / "c", "label", layout="subfolders")} == set(parts)


def test_classes_that_may_lie_a_level_down_are_named(wav, tmp_path):
    for site, label, take in itertools.product(["north", "south"], PETS, "ab"):
        wav(f"c/{site}/{label}/{take}.wav")
    assert "not the subfolders that each of them has (cat, dog)" in guesses(tmp_path / "c")


def test_a_table_above_splits_without_classes_is_named(wav, table, tmp_path):
    wav("c/data/train/a.wav"), wav("c/data/test/b.wav")
    table("c/metadata.csv", "file_name,genre", "data/train/a.wav,pop", "data/test/b.wav,folk")
    with pytest.raises(InputError, match=r"If the labels are in metadata\.csv"):
        read_source(tmp_path / "c", "label")


def test_speech_commands_lists_in_any_case(wav, table, tmp_path):
    wav("c/no/a_nohash_0.wav"), wav("c/no/b_nohash_0.wav")
    table("c/Testing_List.TXT", "no/b_nohash_0.wav")
    assert [entry.split for entry in read_source(tmp_path / "c", "label")] == ["train", "test"]


def test_too_few_groups_are_parted_by_speaker(wav, table, each_split):
    rows = [f"{wav(f'{n}.wav').name},{PETS[n % 2]},site{n // 12},s{n // 4}" for n in range(24)]
    corpus = load_files(table("t.csv", "path,label,group,speaker", *rows), kind="label")
    assert sum(map(len, each_split(corpus, "speaker"))) == 6


def test_too_few_speakers_are_parted_by_recording(wav, table):
    files = [wav(f"{n}.wav", 0.4).name for n in range(6)]
    rows = [f"{file},{at / 10},{(at + 1) / 10},{PETS[at % 2]},ann" for file in files for at in range(4)]
    corpus = load_files(table("t.csv", "path,start,end,label,speaker", *rows), kind="label")
    assert sum(len({clip.name.partition("@")[0] for clip in split.clips}) for split in corpus.splits.values()) == 6


def test_a_corpus_beside_its_raw_recordings_is_found_or_named(wav, tmp_path):
    for label, number in itertools.product(PETS, range(3)):
        wav(f"known/dataset/{label}/s{number}_nohash_0.wav"), wav(f"known/raw/session{label}{number}.wav")
        wav(f"plain/cleaned/{label}/{number}.wav"), wav(f"plain/ios/{label}{number}.caf")
    assert load_files(tmp_path / "known", kind="label").classes == PETS
    with pytest.raises(InputError, match=r"data\.path=\S+cleaned"):
        read_source(tmp_path / "plain", "label")


def test_subfolders_with_the_same_recordings_are_no_classes(wav, tmp_path):
    for number, audio in enumerate(noise(0.2, 4).T):
        wav(f"c/android/{number}.wav", audio=audio), wav(f"c/ios/{number}.caf", audio=audio / 2)
        wav(f"c/ios/other{number}.caf")
    with pytest.raises(InputError, match="4 recordings are in more than one of the subfolders android, ios"):
        load_files(tmp_path / "c", kind="label")


@pytest.mark.parametrize("cell", ["[{'labels': ['dog']}]", "{'name': 'dog'}", "[['dog', 1]]"])
@pytest.mark.parametrize("kind", ["label", "tags"])
def test_a_structured_cell_is_never_a_name(table, cell, kind):
    with pytest.raises(InputError, match="line 3: label holds a record"):
        read_source(table("t.tsv", "path\tlabel", "a.wav\tcat", f"b.wav\t{cell}"), kind)


def test_a_split_in_the_name_of_a_file_is_kept(pets, wav, each_split):
    wav("pets/dog/test_0.wav"), wav("pets/cat/contest.wav")
    for seed in range(4):
        assert "dog/test_0.wav" in each_split(load_files(pets, kind="label", seed=seed), "name")[2]
    wav("pets/cat/test_0.wav")
    assert each_split(load_files(pets, kind="label"), "name")[2] == ["cat/test_0.wav", "dog/test_0.wav"]
