import numpy as np
import pytest
import soundfile

from ablate.data import load_files
from ablate.data.loading import pipeline
from tests.data.sounds import tone


@pytest.fixture
def rows(pets):
    return [f"{path.relative_to(pets.parent)},{path.parent.name},," for path in sorted(pets.glob("*/*.wav"))]


@pytest.fixture
def flawed(rows, wav, table, tmp_path):
    soundfile.write(tmp_path / "wild.wav", [0, 1e29, 0], 8000, subtype="FLOAT")
    table("text.wav", "not audio"), wav("empty.wav", seconds=0), wav("fine.wav")
    flaws = ["gone.wav,cat,,", "text.wav,cat,,", "empty.wav,cat,,", "fine.wav,,,", "fine.wav,cat,500,100"]
    return table("a.csv", "path,label,offset,duration", *flaws, "wild.wav,cat,,", *rows)


def test_all_unusable_clips_are_listed_together_with_their_rows(flawed):
    with pytest.raises(ValueError, match=r"6 of the clips cannot be used.*data\.skip_bad=true") as error:
        load_files(flawed, kind="label")
    causes = ["not found", "not audio", "holds no audio", "has no label", "past the end", "a sample of 1e+29"]
    for line, (message, cause) in enumerate(zip(str(error.value).splitlines()[1:], causes, strict=True), 2):
        assert f"a.csv line {line}:" in message
        assert cause in message


def test_skipping_them_keeps_the_rest_and_warns(flawed):
    corpus = load_files(flawed, kind="label", skip_bad=True)
    assert sum(map(len, corpus.splits.values())) == 20
    assert "Skipped 6 unusable clips" in corpus.warnings[0]


def test_a_long_list_of_problems_goes_to_a_file(table, home):
    with pytest.raises(ValueError, match=r"(?s)data\.audio_root.*50 more, all listed in"):
        load_files(table("a.csv", "path,label", *(f"{row}.wav,{row % 2}" for row in range(250))), kind="label")
    assert len((home / "logs/unusable-clips.txt").read_text().splitlines()) == 250


@pytest.mark.parametrize("skip_bad", [False, True])
def test_a_split_whose_audio_is_missing_is_listed_as_missing(rows, table, skip_bad):
    given = [f"{row}{('valid', 'test')[number % 2]}" for number, row in enumerate(rows)]
    with pytest.raises(ValueError, match=r"(?s)data\.audio_root.*gone\.wav: not found"):
        load_files(table("a.csv", "path,label,a,split", "gone.wav,cat,,train", *given), kind="label", skip_bad=skip_bad)


def test_a_clip_past_the_limit_is_refused_before_anything_is_decoded(pets, wav, home):
    wav("pets/cat/long.flac", rate=1000, audio=np.zeros(1000 * (pipeline.MAX_CLIP_SECONDS + 1)))
    with pytest.raises(ValueError, match=r"long\.flac: 601 s is past the limit of 600 s"):
        load_files(pets, kind="label")
    assert not list(home.rglob("audio.f32"))


@pytest.mark.parametrize(("options", "cause"), [({"duration": 0.05}, "lose words"), ({"fit": "repeat"}, "say more")])
def test_clips_are_never_fitted_against_their_transcripts(rows, table, options, cause):
    with pytest.raises(ValueError, match=cause):
        load_files(table("a.csv", "path,text,a,b", *rows), kind="text", **{"duration": 1, **options})


def test_segments_of_one_recording_stay_in_one_split(wav, table, each_split):
    rows = []
    for number in range(4):
        wav(f"day{number}/tape.wav", seconds=1)
        rows += [f"day{number}/tape.wav,{label},{offset},0.25" for label, offset in (("cat", 0), ("dog", 0.5))]
    corpus = load_files(table("a.csv", "path,label,offset,duration", *rows), kind="label")
    assert list(map(len, each_split(corpus, "group"))) == [2, 1, 1]


def test_max_hours_takes_part_of_each_split_and_warns_that_gains_grow(pets, each_split):
    whole = load_files(pets, kind="label", speaker_pattern=r"(s\d)_")
    half = load_files(pets, kind="label", speaker_pattern=r"(s\d)_", max_hours=1.1 / 3600)
    assert list(map(len, half.splits.values())) == [6, 2, 2]
    assert each_split(half, "label") == [["cat", "dog"]] * 3
    assert len(each_split(half, "speaker")[0]) == 2
    for some, every in zip(each_split(half, "name"), each_split(whole, "name"), strict=True):
        assert set(some) < set(every)
    assert "Less data inflates the gains" in half.warnings[0]


@pytest.mark.parametrize(
    ("rate", "hertz", "hum", "rules", "kept"),
    [
        (250_000, 45_000, 0, 2, 192_000),
        (250_000, 110_000, 10, 2, 250_000),
        (44_100, 9500, 0, 2, 24_000),
        (44_100, 3000, 1, 2, 16_000),
        (250_000, 45_000, 0, 1, 16_000),
    ],
)
def test_the_default_rate_keeps_the_calls_of_every_class(wav, tmp_path, rate, hertz, hum, rules, kept):
    rng, length = np.random.default_rng(0), rate // 5
    for number in range(6):
        call = tone(hertz if number % 2 else 1000, rate)[:length] * np.pad(np.hanning(1000), (0, length - 1000))
        floor = hum * tone(50, rate)[:length] + rng.normal(0, 0.001, length)
        wav(f"calls/{number % 2}/{number}.wav", rate=rate, audio=np.roll(call + floor, 500 * number) / 10)
    assert load_files(tmp_path / "calls", kind="label", rules=rules, layout="subfolders").sample_rate == kept
