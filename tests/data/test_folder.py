import pytest

from ablate.data import load_files
from ablate.data.readers.sources import read_source


def test_stray_files_are_passed_over_and_any_suffix_case_or_rate_is_read(pets, wav, table):
    for stray in (".DS_Store", "cat/._s0_0.wav", "cat/notes.txt", "__MACOSX/cat/a.wav", ".git/x.wav"):
        table(f"pets/{stray}", "not audio")
    wav("pets/dog/deeper/LOUD.FLAC", rate=44100)
    (pets / "dog/loop").symlink_to(pets)
    corpus = load_files(pets, kind="label")
    assert (corpus.classes, corpus.sample_rate) == (("cat", "dog"), 8000)
    assert [length for split in corpus.splits.values() for length in split.lengths] == [800] * 21


def test_folders_named_for_the_splits_are_respected(wav, tmp_path, each_split):
    names = [[f"{part}/{label}/a.wav" for label in ("cat", "dog")] for part in ("Train", "val", "test")]
    for split in names:
        for name in split:
            wav(f"set/{name}")
    assert each_split(load_files(tmp_path / "set", kind="label"), "name") == names


def test_a_corpus_is_named_for_its_folder_and_not_for_the_home_above_it(pets):
    assert load_files(pets.rename(pets.with_name("clips")), kind="label").name == "clips"


def test_a_class_may_be_called_train(wav, tmp_path):
    wav("set/train/a.wav"), wav("set/bus/a.wav")
    assert [entry.clip.label for entry in read_source(tmp_path / "set", "label")] == ["bus", "train"]


def test_subfolders_are_speakers_for_the_speaker_task(wav, tmp_path, each_split):
    for number in range(12):
        wav(f"voices/v{number // 2}/session/{number}.wav")
    corpus = load_files(tmp_path / "voices", kind="speaker")
    train, valid, test = each_split(corpus, "speaker")
    assert sorted(train + valid + test) == [f"v{number}" for number in range(6)]
    assert corpus.classes == tuple(train)
    assert corpus.splits["valid"].batch([0]).labels is None


@pytest.mark.parametrize(
    ("kind", "files", "cause"),
    [
        ("label", ["a.wav"], "but no subfolders; make one for each class"),
        ("text", ["x/a.wav"], "gives no transcripts"),
        ("label", ["train/x/a.wav", "test/x/a.wav", "extra/x/a.wav"], "has extra beside its splits"),
        ("label", [f"cat/{number}.wav" for number in range(6)], "one class"),
        ("label", ["cat/a.wav", "dog/a.wav"], "each class needs three or more"),
        ("speaker", [f"v{number}/a.wav" for number in range(5)], "5 speakers are too few"),
    ],
)
def test_a_folder_that_cannot_serve_is_refused_with_the_cause(wav, tmp_path, kind, files, cause):
    for name in files:
        wav(f"set/{name}")
    with pytest.raises(ValueError, match=cause):
        load_files(tmp_path / "set", kind=kind)
