import dataclasses
import re
import shutil

import pytest

from ablate.augment import Compose, FreqMask, Gain, Noise, Reverb, Shift, TimeMask, TimeWarp, in_default_order
from ablate.preview import write_page
from ablate.training import front_end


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
        assert page.locator(".draws", has_text="snr_db").count() == 24
        assert page.inner_text("h1") == f"Preview of {corpus.name}"
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
