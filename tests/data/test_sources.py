import pytest

from ablate.data import load_files

HEADER = "path,label,group,fold,split"


@pytest.fixture
def rows(wav):
    """Rows for two clips in each fold. Their group is their fold, so that a test can tell where it went."""
    return lambda folds, split="": [
        f"{wav(f'{label}{fold}.wav').name},{label},{fold},{fold},{split}" for fold in folds for label in ("cat", "dog")
    ]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ["123", "4", "5"]),
        ({"test_fold": 1}, ["234", "5", "1"]),
        ({"valid_fold": [1, 5], "test_fold": 3}, ["24", "15", "3"]),
    ],
)
def test_folds_are_respected(table, rows, each_split, options, expected):
    corpus = load_files(table("a.csv", HEADER, *rows("12345")), kind="label", **options)
    assert list(map("".join, each_split(corpus, "group"))) == expected


def test_beside_a_given_test_split_the_last_fold_validates(table, rows, each_split):
    train, test = rows("123", "train"), rows("9", "test")
    apart = load_files(train=table("a.csv", HEADER, *train), test=table("b.csv", HEADER, *test), kind="label")
    together = load_files(table("c.csv", HEADER, *train, *test), kind="label")
    assert each_split(apart, "group") == each_split(together, "group") == [["1", "2"], ["3"], ["9"]]


def test_a_missing_validation_split_comes_from_training_alone(pets, wav, tmp_path, each_split):
    wav("held/cat/s9_0.wav"), wav("held/dog/s9_0.wav")
    corpus = load_files(train=pets, test=tmp_path / "held", kind="label", speaker_pattern=r"(s\d)_")
    train, valid, test = each_split(corpus, "speaker")
    assert (len(train), len(valid), test) == (4, 1, ["s9"])
    assert not corpus.warnings


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "either data.path or data.train"),
        ({"path": "a.csv", "train": "a.csv"}, "either data.path or data.train"),
        ({"path": "nowhere"}, "no file or folder at .*nowhere"),
        ({"train": "a.csv"}, "holds several splits"),
        ({"path": "a.csv", "test": "a.csv"}, "already has a test split"),
        ({"path": "a.csv", "test_fold": 1}, "already has a test split"),
        ({"path": "a.csv", "valid_fold": 7}, "cannot be 7; the folds to choose from are: 1, 2"),
        ({"path": "a.csv", "speaker_pattern": "cat"}, "needs one pair of parentheses"),
        ({"path": "a.csv", "speaker_pattern": "(cat"}, "not a regular expression"),
        ({"path": "a.csv", "fit": "loop"}, "data.fit must be"),
        ({"path": "a.csv", "sample_rate": 16}, "data.sample_rate must be"),
    ],
)
def test_settings_that_do_not_fit_are_refused(table, rows, tmp_path, monkeypatch, options, cause):
    table("a.csv", HEADER, *rows("12", "train"), *rows("3", "test"))
    monkeypatch.chdir(tmp_path)
    with pytest.raises((ValueError, FileNotFoundError), match=cause):
        load_files(kind="label", **options)
