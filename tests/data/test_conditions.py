import shutil

import numpy as np
import pytest
import torch

from ablate.augment import Codec, Compose, Gain, LogMel, Mixup, Noise, Speed
from ablate.data import build_conditions, condition_files, load_demo, load_files
from ablate.data.conditions.building import flattery_warnings

BUILTIN = {"noisy": {"noise": "builtin", "snr_db": [5, 15]}, "reverberant": {"rir": "builtin"}, "off": None}


@pytest.fixture
def corpus(pets):
    return load_files(pets, kind="label")


def condition(corpus, split="valid", **spec):
    return build_conditions(corpus, {"mine": spec}, split, kind="label")["mine"]


def test_conditions_are_the_same_clips_corrupted_in_the_same_way_every_time(corpus, monkeypatch, tmp_path):
    first = build_conditions(corpus, BUILTIN, "valid", kind="label")
    monkeypatch.setenv("ABLATE_HOME", str(tmp_path / "another"))
    torch.manual_seed(1)
    second = build_conditions(corpus, BUILTIN, "valid", kind="label")

    assert list(first) == ["clean", "noisy", "reverberant"]
    assert first["clean"] is corpus.splits["valid"]
    rows = range(len(first["clean"]))
    clean, noisy, reverberant = (split.batch(rows) for split in first.values())
    for name, batch in (("noisy", noisy), ("reverberant", reverberant)):
        assert torch.equal(batch.data, second[name].batch(rows).data)
        assert torch.equal(batch.labels, clean.labels)
        assert (batch.data - clean.data).std(1).min() > 0.1 * clean.data.std()
    snr_db = 20 * torch.log10(clean.data.norm(dim=1) / (noisy.data - clean.data).norm(dim=1))
    assert 5 <= snr_db.min() < snr_db.max() <= 15


def test_the_users_noise_is_added_at_the_snr_and_a_changed_file_is_noticed(corpus, wav):
    clean, time = corpus.splits["valid"].audio(0), np.arange(8000) / 8000
    for hertz in (500, 2000):
        path = wav("hum.wav", audio=0.5 * np.sin(2 * np.pi * hertz * time))
        added = condition(corpus, noise=str(path), snr_db=10).audio(0) - clean
        assert np.abs(np.fft.rfft(added)).argmax() * 10 == hertz
        assert 20 * np.log10(clean.std() / added.std()) == pytest.approx(10, abs=0.1)


def test_the_users_room_is_applied(corpus, wav):
    response = np.zeros(400)
    response[[20, 120]] = 0.8, 0.4
    clean = corpus.splits["valid"].audio(0)
    echoed = clean + 0.5 * np.pad(clean, (100, 0))[:-100]
    heard = condition(corpus, rir=str(wav("room.wav", audio=response))).audio(0)
    assert np.corrcoef(heard, echoed)[0, 1] > 0.999


def test_real_recordings_are_halved_by_group_and_keep_the_corpus_classes(corpus, wav, tmp_path):
    for speaker in range(4):
        for take in range(2):
            wav(f"field/dog/s{speaker}_{take}.wav", rate=16000)
    spec = {"path": tmp_path / "field", "speaker_pattern": r"(s\d)_"}
    choosing, confirming = (condition(corpus, split, **spec) for split in ("valid", "test"))
    speakers = [{clip.speaker for clip in half.clips} for half in (choosing, confirming)]
    assert len(speakers[0]) == len(speakers[1]) == 2
    assert not speakers[0] & speakers[1]
    assert choosing.lengths.tolist() == [800] * 4
    assert choosing.batch([0]).labels.tolist() == [[0, 1]]


def test_recordings_that_training_hears_or_cannot_name_are_refused(corpus, pets, wav, table, tmp_path):
    wav("field/dog/a.wav"), wav("field/dog/b.wav"), wav("field/dog/c.wav")
    copy = shutil.copy(pets / corpus.splits["train"].clips[0].name, tmp_path / "field/dog")
    with pytest.raises(ValueError, match="also in the train split"):
        condition(corpus, path=tmp_path / "field")
    table(copy, "no longer audio")
    with pytest.raises(ValueError, match=r"conditions\.mine\.skip_bad=true"):
        condition(corpus, path=tmp_path / "field")
    wav("field/owl/a.wav")
    with pytest.raises(ValueError, match=r"labels that the corpus lacks \(owl\)"):
        condition(corpus, path=tmp_path / "field", skip_bad=True)


def test_the_files_that_training_must_not_hear_are_known(wav, tmp_path):
    files = [wav("noise/a.wav"), wav("room.wav"), wav("field/dog/a.wav")]
    specs = {"a": {"noise": str(tmp_path / "noise"), "rir": str(files[1])}, "b": {"path": tmp_path / "field"}}
    assert condition_files({**BUILTIN, **specs}) == files


@pytest.mark.parametrize(
    ("specs", "cause"),
    [
        ({"clean": {"noise": "builtin"}}, "always the untouched audio"),
        ({"car": {"noise": "builtin", "snr": 5}}, "conditions.car cannot take snr"),
        ({"car": {"noise": "builtin", "path": "x"}}, "conditions.car cannot take noise"),
        ({"car": {"snr_db": 5}}, "conditions.car needs noise"),
        ({"car": "folder"}, "conditions.car needs noise, rir, recipe, site or path"),
    ],
)
def test_a_condition_that_makes_no_sense_is_refused(specs, cause):
    with pytest.raises(ValueError, match=cause):
        condition_files(specs)


def test_a_recipe_is_a_condition_whatever_its_own_seed_and_follows_its_edits(corpus, tmp_path):
    def made_by(*transforms, seed=None):
        Compose([*transforms, LogMel(sample_rate=corpus.sample_rate)], seed).save(tmp_path / "recipe.yaml")
        return condition(corpus, recipe=str(tmp_path / "recipe.yaml"))

    clean = corpus.splits["valid"]
    assert made_by(Noise(), seed=1).digests == made_by(Noise(), seed=2).digests != clean.digests
    np.testing.assert_allclose(made_by(Gain(-20)).audio(0), clean.audio(0) / 10, atol=1e-6)
    with pytest.raises(ValueError, match="mixup cannot"):
        made_by(Mixup())
    with pytest.raises(ValueError, match="same as clean"):
        made_by()


def test_events_follow_the_audio_of_a_recipe(tmp_path):
    corpus = load_demo(kind="events", train_clips=10, held_out_clips=4)
    Compose([Speed(2)]).save(tmp_path / "fast.yaml")
    clean, fast = build_conditions(
        corpus, {"fast": {"recipe": str(tmp_path / "fast.yaml")}}, "test", kind="events"
    ).values()
    onsets = [[event.onset for clip in split.clips for event in clip.events] for split in (clean, fast)]
    assert onsets[0] and onsets[1] == pytest.approx([onset / 2 for onset in onsets[0]], abs=1e-3)


def test_the_ready_conditions_cut_the_bass_and_warn_of_training_on_the_same_simulation():
    corpus = load_demo(kind="label", train_clips=10, held_out_clips=4)
    specs = {name: {"recipe": name} for name in ("telephone", "other_microphone")}
    clean, telephone, microphone = build_conditions(corpus, specs, "valid", kind="label").values()

    def bass(split):
        power = np.abs(np.fft.rfft(split.batch(range(4)).data.numpy(), corpus.sample_rate)) ** 2
        return power[:, :150].sum() / power.sum()

    assert bass(telephone) < bass(clean) / 10 and microphone.digests != clean.digests
    (warning,) = flattery_warnings(specs, [Codec(), Noise()])
    assert "Codec" in warning and "telephone" in warning
