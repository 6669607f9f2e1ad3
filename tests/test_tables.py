import gzip

import openpyxl
import pandas as pd
import pytest

from ablate import tables
from ablate.tables import read_table

CLEAN = 'path,label,offset\na.wav,"Rain, heavy",0.5\nb é.wav,Dog,1234.25\n'
SAVED = {
    "clean": CLEAN,
    "byte order mark and Windows line ends": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "Excel's Windows CSV": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "Excel's Unicode Text": 'path\tlabel\toffset\r\na.wav\t"Rain, heavy"\t0.5\r\nb é.wav\tDog\t1234.25'.encode(
        "utf-16"
    ),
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


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


def test_workbooks_parquet_and_gzip_give_the_same_table(tmp_path):
    header, rows = ["Path", "label", "offset"], [[64760, "Rain, heavy", 0.5], ["b é.wav", "Dog", 1234.25]]
    workbook(tmp_path / "a.XLSX", notes=[["About"]], clips=[["My clips"], [], header, rows[0], [], rows[1]])
    pd.DataFrame(rows, columns=header).astype({"Path": str}).assign(audio=b"RIFF").to_parquet(tmp_path / "a.parquet")
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(CLEAN.replace("a.wav", "64760").encode()))
    for name, lines in {"a.XLSX": [4, 6], "a.parquet": [1, 2], "a.csv.gz": [2, 3]}.items():
        table = read_table(tmp_path / name, ["path"])
        assert table.columns == {
            "path": ["64760", "b é.wav"],
            "label": ["Rain, heavy", "Dog"],
            "offset": ["0.5", "1234.25"],
        }
        assert table.lines == lines


@pytest.mark.parametrize("text", ["é", "très à côté – “it’s”", "😀©®±§¶", "\x01\x02é\x04", "encoding: cp1251 é", "犬ا"])  # noqa: RUF001
def test_utf8_is_never_taken_for_another_encoding(read, text):
    assert read("path,label\n" + f"a,{text}\n" * 50).columns["label"][0] == text


@pytest.mark.parametrize("name", ["a.xlsx", "a.xls", "a.parquet", "a.csv.gz"])
def test_a_damaged_file_is_named(tmp_path, name):
    (tmp_path / name).write_text(CLEAN)
    with pytest.raises(ValueError, match=f"{name} is damaged"):
        read_table(tmp_path / name, ["path"])


def test_an_archive_is_refused_unopened(tmp_path):
    (tmp_path / "corpus.tar.gz").touch()
    with pytest.raises(ValueError, match="is an archive; unpack it"):
        read_table(tmp_path / "corpus.tar.gz", ["path"])


def test_a_workbook_of_two_tables_or_with_a_far_cell_is_refused(tmp_path):
    book = workbook(tmp_path / "a.xlsx", train=[["path"], ["a"]], test=[["path"], ["b"]])
    with pytest.raises(ValueError, match="on the sheets train and test"):
        read_table(tmp_path / "a.xlsx", ["path"])
    book["test"]["XFD100000"] = "stray"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(ValueError, match="reaches XFD100000, past the limit"):
        read_table(tmp_path / "a.xlsx", ["path"])


def test_what_a_packed_table_unpacks_to_counts_towards_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "MAX_BYTES", 50_000)
    cells = [f"{'a' * 1000}{row}" for row in range(100)]
    workbook(tmp_path / "a.xlsx", clips=[[cell] for cell in cells])
    pd.DataFrame({"path": cells}).to_parquet(tmp_path / "a.parquet")
    (tmp_path / "a.gz").write_bytes(gzip.compress("\n".join(cells).encode()))
    for name in ("a.xlsx", "a.parquet", "a.gz"):
        assert (tmp_path / name).stat().st_size < 50_000
        with pytest.raises(ValueError, match="the limit for a table"):
            read_table(tmp_path / name, ["path"])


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
        ("path,offset\nねこ、,1\n".encode("cp932"), "not text in UTF-8, UTF-16 or Windows-1252"),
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
