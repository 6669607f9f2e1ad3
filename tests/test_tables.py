import pytest

from ablate import tables
from ablate.tables import read_table

CLEAN = 'path,label,offset\na.wav,"Rain, heavy",0.5\nb é.wav,Dog,1234.25\n'
SAVED = {
    "clean": CLEAN,
    "byte order mark and Windows line ends": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "semicolons and decimal commas": "path;label;offset\na.wav;Rain, heavy;0,5\nb é.wav;Dog;1.234,25\n",
    "tabs": "path\tlabel\toffset\na.wav\tRain, heavy\t0.5\nb é.wav\tDog\t1,234.25\n",
    "other letter case": CLEAN.replace("path,label,offset", " Path , LABEL,Offset"),
    "empty rows": "\n,,\n" + CLEAN.replace("\n", "\n,,\n\n"),
    "title": "My clips, March,\nexported from a sheet\n\n" + CLEAN,
    "separator hint": "sep=,\n" + CLEAN,
    "repeated header": CLEAN.replace("b é", "path,label,offset\nb é"),
    "empty columns": ',path,label,offset,\n0,a.wav,"Rain, heavy",0.5,\n1,b é.wav,Dog,1234.25,\n',
    "JSON Lines": '{"Path": "a.wav", "label": "Rain, heavy", "offset": 0.5}\n\n'
    '{"offset": 1234.25, "path": "b \\u00e9.wav", "label": "Dog"}',
}


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "clips.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(tmp_path / "clips.txt", ["path", "label", "offset"])

    return read


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_a_table_reads_the_same_however_it_was_saved(read, text):
    table = read(text)
    assert table.columns["path"] == ["a.wav", "b é.wav"]
    assert table.columns["label"] == ["Rain, heavy", "Dog"]
    assert table.numbers("offset") == [0.5, 1234.25]


def test_rows_know_their_lines_in_the_file(read):
    assert read('Title\n\npath,label\na.wav,"two\nlines"\n\nb.wav,x\n').lines == [4, 7]


def test_an_unpaired_quote_between_tabs_swallows_no_rows(read):
    assert read('path\tlabel\na.wav\t"Oh, he said\nb.wav\tno"\n').columns["label"] == ['"Oh, he said', 'no"']


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [(["1,234", "0,5"], [1.234, 0.5]), (["1.234", "0.5"], [1.234, 0.5]), (["1,250", ""], [1.25, None])],
)
def test_three_digits_after_a_mark_are_read_as_the_rest_of_the_file_suggests(read, cells, numbers):
    assert read("path;offset\n" + "".join(f"a;{cell}\n" for cell in cells)).numbers("offset") == numbers


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("path;offset\na;1.234\nb;0,5\n", "line 2: in offset '1.234'.*decimals or thousands"),
        ("path,offset\na,1\nb,n/a\n", "line 3: offset must be a plain number, not 'n/a'"),
        ("path,offset\na,0,5\n", "line 2 has 3 cells under 2 column names; quote"),
        ("path\toffset\na\tb\t1\n", "line 2 has 3 cells.*no cell may hold a tab"),
        ('path,offset\n"a,1\nb,2\n', "line 2 cannot be read.*quotation marks"),
        ("path,offset,Offset\na,1,2\n", "two columns named offset"),
        ('{"offset": 1}\n[2]\n', "line 2 is not a JSON object"),
        ("path,offset\né,1\n".encode("cp1252"), "not UTF-8"),
        ("path,offset\n", "has no rows"),
        ("", "has no rows"),
    ],
)
def test_a_doubtful_table_gets_a_message_that_names_the_cause(read, content, cause):
    with pytest.raises(ValueError, match=cause):
        read(content).numbers("offset")


def test_a_table_past_the_limits_is_refused(read, tmp_path):
    with pytest.raises(ValueError, match="more than 2,000,000 rows"):
        read("path\n" + "a\n" * (tables.MAX_ROWS + 1))
    with (tmp_path / "sparse.csv").open("wb") as file:
        file.truncate(tables.MAX_BYTES + 1)
    with pytest.raises(ValueError, match="larger than 1 GiB"):
        read_table(tmp_path / "sparse.csv", ["path"])
