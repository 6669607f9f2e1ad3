import pytest

from ablate.data import load_an4, load_files, load_fsdd


def test_fsdd_is_split_by_speaker(wav, tmp_path, each_split):
    speakers = [["jackson", "nicolas", "theo"], ["george", "yweweler"], ["lucas"]]
    for speaker in (name for split in speakers for name in split):
        wav(f"fsdd/recordings/0_{speaker}_0.wav"), wav(f"fsdd/recordings/7_{speaker}_12.wav")
    corpus = load_fsdd(tmp_path / "fsdd", kind="label")
    assert each_split(corpus, "speaker") == speakers
    assert corpus.classes == ("0", "7")


@pytest.mark.parametrize("kind", ["text", "speaker"])
def test_an4_validates_on_training_speakers_and_tests_on_the_official_set(wav, table, tmp_path, each_split, kind):
    for speaker in "abcdefgh":
        wav(f"an4/wav/an4_clstk/{speaker}/an1-{speaker}-b.flac")
    table("an4/etc/an4_train.transcription", *(f"<s> YES NO </s> (an1-{speaker}-b)" for speaker in "abcdef"))
    table("an4/etc/an4_test.transcription", "GO (an1-g-b)", "GO (an1-h-b)")
    corpus = load_an4(tmp_path / "an4", kind=kind)
    train, valid, test = each_split(corpus, "speaker")
    assert (sorted(train + valid), test) == (list("abcdef"), ["g", "h"])
    assert each_split(corpus, "text") == [["YES NO"], ["YES NO"], ["GO"]]


@pytest.mark.parametrize(
    ("load", "kind", "cause"),
    [
        (load_fsdd, "label", "point data.path at FSDD"),
        (load_fsdd, "text", "task=classify only"),
        (load_an4, "text", "point data.path at AN4"),
        (load_an4, "label", "task=asr and task=speaker only"),
    ],
)
def test_the_wrong_folder_or_task_is_refused(tmp_path, load, kind, cause):
    with pytest.raises((ValueError, FileNotFoundError), match=cause):
        load(tmp_path, kind=kind)


def test_the_real_corpora_load_whole_with_nothing_shared_between_splits(real_data):
    for corpus, sizes in [
        (load_fsdd(real_data / "fsdd", kind="label"), [1500, 1000, 500]),
        (load_an4(real_data / "an4", kind="text"), [804, 144, 130]),
        (load_files(real_data / "esc10/index.csv", kind="label"), [240, 80, 80]),
    ]:
        assert list(map(len, corpus.splits.values())) == sizes
        assert not corpus.warnings
