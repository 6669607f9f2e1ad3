import dataclasses
import re
import shutil

import numpy as np
import pytest
import torch

from ablate import augment
from ablate.augment import Batch, Compose, FreqMask, Gain, Noise, Reverb, Shift, TimeMask, TimeWarp, in_default_order
from ablate.preview import draws, write_page
from ablate.training.features import front_end


def chain(corpus, *steps, normalize="corpus"):
    return Compose(in_default_order([*steps, *front_end(corpus, normalize=normalize)]), seed=0)


@pytest.mark.parametrize(
    ("step", "warning"),
    [
        (Noise(snr_db=-25), "would clip"),
        (Gain(gain_db=(-50, 0)), "Levels are scattered"),
        (TimeMask(width=(30, 40), count=4), "more than half masked"),
        (Noise(snr_db=(20, 20)), "noise.snr_db has collapsed"),
        (TimeWarp(max_frames=80), "timewarp changed nothing"),
    ],
)
def test_the_page_warns_of(demo, tmp_path, step, warning):
    warnings = write_page(demo(), chain(demo(), step), tmp_path / "page.html")
    assert warning in " ".join(warnings)
    assert warning in (tmp_path / "page.html").read_text()


def test_gain_that_normalising_undoes_has_changed_nothing(demo, tmp_path):
    transforms = chain(demo(), Gain(gain_db=(-3, -1)), normalize="clip")
    assert "gain changed nothing" in " ".join(write_page(demo(), transforms, tmp_path / "page.html"))


def test_a_repeated_transform_is_judged_under_its_own_name(demo, tmp_path):
    warnings = write_page(demo(), chain(demo(), Noise(), Noise(p=0)), tmp_path / "page.html")
    assert warnings == ["noise_2 changed nothing that the model sees in these clips."]


def test_a_sensible_chain_gets_no_warning(demo, tmp_path):
    transforms = chain(demo(), Reverb(p=0.3), Noise(p=0.6), Gain(), FreqMask(width=8))
    assert write_page(demo(), transforms, tmp_path / "page.html") == []


def test_changed_clips_come_first_and_the_others_are_shown_once(demo, tmp_path):
    write_page(demo(), chain(demo(), Noise(p=0.3), TimeMask(width=5, p=0.2)), tmp_path / "page.html")
    heading, changed, unchanged = re.split("<h2>(?:Unc|C)hanged clips", (tmp_path / "page.html").read_text())
    count = changed.count("<article>")
    assert f"of which {count} changed" in heading
    assert 0 < count == changed.count('"draws"><li>') == changed.count("<audio") / 2
    assert 0 < 24 - count == unchanged.count('"draws"></ul>') == unchanged.count("<audio")


class Muffle(augment.Transform):
    def draw(self, batch, random):
        return {"cutoff_hz": np.full(len(batch), 1234.5), "factor": np.full(len(batch), 2)}

    def apply(self, batch, draws):
        return batch


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (Noise(snr_db=12), r"white noise, at 12\.0 dB SNR"),
        (Shift(seconds=-0.1), "100 ms earlier"),
        (Gain(gain_db=-3), r"3\.0 dB quieter"),
        (augment.Pitch(semitones=2), r"2\.0 semitones up"),
        (augment.OneOf([augment.Speed(factor=1.1)]), r"1\.10 times the speed"),
        (Reverb(rt60=0.4, wet=0.5), r"a synthetic room with an RT60 of 0\.4 s, 50% wet"),
        (augment.Mixup(alpha=10**6), r"\d\d\.\d% of this clip and \d\d\.\d% of other\.wav"),
        (augment.CutMix(), r"0\.\d\d to \d\.\d\d s taken from other\.wav"),
        (augment.EventMix(ratio_db=6), r"other\.wav added, 6\.0 dB below this clip"),
        (augment.SpecAugment(0, 40, 1, 500, 1), r"mel bins 1 to 40 and 0\.00 to \d\.\d\d s hidden"),
        (TimeWarp(max_frames=20), r"the frame at 0\.\d\d s moved to 0\.\d\d s"),
        (augment.BandLimit(low_hz=300, high_hz=3400), "only 300 to 3400 Hz kept"),
        (augment.Equalizer(gain_db=3, bands=2), r"\+3\.0 and \+3\.0 dB, from the lowest band up"),
        (augment.FilterAugment(), r"([-+]\d+\.\d(, | and )?)+ dB, from the lowest band up"),
        (augment.Clip(overload_db=6), r"clipped 6\.0 dB below its peak"),
        (augment.Codec(), r"\w+ at [\d.]+ kbit/s"),
        (augment.PacketLoss(loss=0.1, burst=2), r"about 10\.0% of packets lost, 2 at a time"),
        (augment.Bursts(snr_db=5, per_second=1), r"\w+ noise for \d+ ms at 0\.\d\d s, at 5\.0 dB SNR"),
        (augment.Concatenate(gap_seconds=0.1), r"followed by other\.wav after 100 ms"),
        (augment.FreqWarp(factor=1.1), r"frequencies warped by a factor of 1\.10"),
        (augment.MixStyle(), r"[\d.]+% of its statistics taken from other\.wav"),
        (Muffle(), "cutoff 1230 Hz, factor 2"),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_draws_are_given_in_words_and_units(step, words):
    transforms = Compose(in_default_order([step, augment.LogMel(8000, 40)]), seed=0)
    features = transforms(Batch(torch.rand(2, 8000) / 4, 8000))
    [phrase] = draws.in_words(transforms, features, 0, 8000, ["this.wav", "other.wav"]).values()
    assert re.fullmatch(words, phrase)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_plays_and_draws_24_clips_from_one_file_and_keeps_names_as_text(demo, tmp_path):
    from playwright.sync_api import sync_playwright

    corpus = dataclasses.replace(demo("events"), name="<b id=injected>x</b>")
    write_page(corpus, chain(corpus, Shift(), Noise()), tmp_path / "page.html")
    assert not re.search(r'(src|href)="(?!data:)', (tmp_path / "page.html").read_text())
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_viewport_size({"width": 375, "height": 700})
        page.goto((tmp_path / "page.html").as_uri())
        page.wait_for_function("[...document.querySelectorAll('audio')].filter(a => a.duration > 0).length == 48")
        assert page.evaluate("[...document.images].filter(image => image.naturalWidth).length") == 48
        assert page.locator(".event").count() > 24
        assert page.evaluate("[...document.querySelectorAll('.event')].every(e => e.scrollWidth <= e.clientWidth + 1)")
        assert page.locator(".draws", has_text="dB SNR").count() == 24
        assert page.inner_text("h1") == f"Preview of {corpus.name}"
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
