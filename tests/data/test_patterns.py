import re
import uuid

import pytest

from ablate.data.layouts.patterns import suggestions
from ablate.data.readers.sources import load_files, read_source
from ablate.errors import InputError

IDS = [str(uuid.UUID(int=7**40 * (number + 1))) for number in range(4)]


@pytest.mark.parametrize(
    ("form", "values"),
    [
        ("wav/0{n}a01{value}a.wav", "WLEA"),
        ("mp3/{word}{value}.mp3", "1234"),
        ("DC_{value}0{n}.wav", ["a", "sa", "su"]),
        ("{value}_theo_{n}.wav", "0123"),
        ("03-01-{value}-0{n}.wav", ["01", "02", "05"]),
        ("{word}/{value}-14301{n}-1.7-m.wav", IDS),
        ("{word} {value} ({n}).flac", ["sad", "happy"]),
    ],
)
def test_a_pattern_is_suggested_that_finds_the_part_that_recurs(table, form, values):
    pairs = [(n, word, value) for n, word in enumerate(["ma", "shi", "zhuang", "e"]) for value in values]
    names, expected = [form.format(n=n, word=word, value=value) for n, word, value in pairs], [p[2] for p in pairs]
    path = table("a.csv", "path", *names)
    patterns = [re.match("key='(.*)' gives", line)[1] for line in suggestions(names, "key")]
    assert expected in [[e.clip.label for e in read_source(path, "label", label_pattern=each)] for each in patterns]


def test_a_pattern_sees_the_files_name_or_else_its_folders(pets):
    for pattern, found in {r"^(s\d)_": "s0", r"^(\w+)/": "cat", "(cat|dog)": "cat"}.items():
        assert read_source(pets, "label", speaker_pattern=pattern)[0].clip.speaker == found


@pytest.mark.parametrize("pattern", [r"(\d)", r"(\d)$", r"^[a-z]+(\d)$"])
def test_a_suffix_gives_no_label(table, pattern):
    entries = read_source(table("a.csv", "path", "ma2.mp3", "ma.mp3"), "label", label_pattern=pattern, skip_bad=True)
    assert [entry.clip.label for entry in entries] == ["2", None]


def test_folders_of_people_come_with_patterns_for_the_labels(wav, tmp_path):
    for actor in range(3):
        for take in range(4):
            wav(f"set/Actor_0{actor}/03-0{take % 2}-0{take}-0{actor}.wav")
    assert "data.label_pattern=" in " ".join(load_files(tmp_path / "set", kind="label").findings.guesses)


def test_labels_in_names_may_be_numbers_or_tags(wav):
    folder = wav("set/ann_41.5_cat,dog.wav").parent
    assert read_source(folder, "number", label_pattern=r"_([\d.]+)_")[0].clip.value == 41.5
    assert read_source(folder, "tags", label_pattern=r"_([a-z,]+)\.")[0].clip.value == ("cat", "dog")


def test_names_that_a_pattern_misses_are_counted_with_three_examples(pets):
    with pytest.raises(InputError, match=r"in 4 of 20 names, such as (s4_\d\.wav[,.] ){3}Change"):
        load_files(pets, kind="label", speaker_pattern="s([0-3])_")
    corpus = load_files(pets, kind="label", speaker_pattern="s([0-3])_", skip_bad=True)
    assert sum(map(len, corpus.splits.values())) == 16
