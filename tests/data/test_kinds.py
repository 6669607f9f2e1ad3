"""How a table's cells become tags, numbers, classes and transcripts."""

import json

import pytest

from ablate.data.readers.sources import load_files, read_source
from ablate.errors import InputError

TAGS = [("cat", "dog"), ("dog",), ("cat", "owl"), ("owl",), ()]
TAG_TABLES = {
    "commas": ["path,label", 'a,"dog,cat"', "b,dog", 'c,"owl, cat"', "d,owl", "e,"],
    "bars": ["path,Tags", "a,dog|cat", "b,dog", "c,cat|owl", "d,owl", "e,"],
    "tabs": ["filename\tlabels", "a\tdog,cat", "b\tdog", "c\tcat,owl", "d\towl", "e\t"],
    "lists": [json.dumps({"path": name, "label": tags}) for name, tags in zip("abcde", TAGS, strict=True)],
    "rows": ["path,label", "a,dog", "b,dog", "c,owl", "a,cat", "c,cat", "d,owl", "d,owl", "e,"],
}


@pytest.fixture
def read(table):
    def labels(kind, *lines, **columns):
        field = kind if kind in ("label", "text") else "value"
        return [getattr(entry.clip, field) for entry in read_source(table("clips.csv", *lines), kind, columns)]

    return labels


def rows(*cells, column="label"):
    return [f"path\t{column}", *(f"{number}.wav\t{cell}" for number, cell in enumerate(cells))]


@pytest.mark.parametrize("form", TAG_TABLES)
def test_tags_are_read_in_any_form_and_classify_refuses_them(read, form):
    assert read("tags", *TAG_TABLES[form]) == TAGS
    with pytest.raises(InputError, match="use task=tag"):
        read("label", *TAG_TABLES[form])


def test_a_window_of_a_recording_has_the_tags_of_its_own_events(table, wav):
    events = ["0.2,1.5,dog", "1.2,1.4,cat", "3.5,3.6,cat"]
    lines = [f"{wav(f'{name}.wav', seconds=4).name},{event}" for name in "abc" for event in events]
    corpus = load_files(table("clips.csv", "filename,onset,offset,event_label", *lines), kind="tags", window=1)
    assert corpus.classes == ("cat", "dog")
    assert corpus.splits["test"].batch(range(4)).labels.tolist() == [[0, 1], [1, 1], [0, 0], [1, 0]]


@pytest.mark.parametrize(
    "names",
    [
        ["Chirp, tweet", "Dog", "Chicken, rooster"],
        ["Smith, Ann", "Smith, Bob", "Jones, Ann", "Jones, Bob"],
        ["Speech", "Speech, male", "Speech, female"],
        ["a,b", "c", "rock|pop"],
        ["[noise]", "[door slam]", "yes"],
        ["0.5", "1.5", "2.5"],
        [str(number) for number in range(50)],
    ],
    ids=lambda names: names[0],
)
def test_a_class_may_hold_a_comma_or_be_a_number(read, names):
    assert read("label", *rows(*names * 3)) == names * 3


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (rows("[0, 1, 1]", "[1, 0, 0]"), "lists of 0 and 1"),
        (rows("wren", "owl", "owl wren"), "with spaces"),
        (["path,label,split", "a,dog,train", "a,cat,test"], "two splits"),
    ],
)
def test_tags_that_would_be_misread_are_refused(read, lines, cause):
    with pytest.raises(InputError, match=cause):
        read("tags", *lines)


@pytest.mark.parametrize(("column", "mark"), [("label", "."), ("label", ","), ("Rating", "."), ("MOS", ",")])
def test_ratings_are_numbers_and_classify_points_to_regress(read, column, mark):
    ratings = [tenths / 10 for tenths in range(10, 51)] * 3
    lines = rows(*(str(rating).replace(".", mark) for rating in ratings), column=column)
    assert read("number", *lines) == ratings
    with pytest.raises(InputError, match="use task=regress"):
        read("label", *lines)


def test_whole_numbers_point_to_regress_if_their_column_says_what_they_are(read):
    with pytest.raises(InputError, match="use task=regress"):
        read("label", *rows(*list(range(20, 60)) * 3, column="age"), label="age")


def test_of_several_columns_of_numbers_the_user_chooses(read):
    lines = ["path,label,age,rating,height", "a,7,41,3.5,180"]
    with pytest.raises(InputError, match=r"rating and age and label.*data\.columns\.number=rating"):
        read("number", *lines)
    assert read("number", *lines, number="rating") == [3.5]
    assert read("number", *lines, label="height") == [180]
    assert read("number", "path,label,age", "a,yes,41") == [41]


def test_an_empty_transcript_is_one_of_no_words(read):
    assert read("text", "path,text", "a,one two", "b,") == ["one two", ""]


def test_a_tag_may_hold_a_comma_in_a_list_or_when_the_user_says_so(read, table):
    expected = [("Chirp, tweet", "Dog"), ("Dog",)]
    assert read("tags", *rows('["Chirp, tweet", "Dog"]', '["Dog"]')) == expected
    assert read("tags", *rows("Chirp, tweet;Dog", "Dog")) == expected
    path = table("a.tsv", "path\tlabel", "a\tChirp, tweet", "a\tDog", "b\tDog")
    with pytest.raises(InputError, match=r"data\.tag_commas=keep"):
        read_source(path, "tags")
    assert [entry.clip.value for entry in read_source(path, "tags", tag_commas="keep")] == expected


@pytest.mark.parametrize("row", ["0.wav\tdog", "0.wav\tfox", "9.wav\tbird;dog", "9.wav\tfox|owl"])
def test_one_more_row_never_changes_how_the_others_are_read(read, row):
    lines = rows("dog", "cat, bird", "dog, fox")
    assert read("tags", *lines)[1:] == [("bird", "cat"), ("dog", "fox")]
    try:
        assert read("tags", *lines, row)[1:3] == [("bird", "cat"), ("dog", "fox")]
    except InputError as error:
        assert "tag_commas" in str(error) and row not in ("0.wav\tdog", "9.wav\tbird;dog")
