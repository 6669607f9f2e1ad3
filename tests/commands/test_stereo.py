"""`data.channels=keep`, on clips whose label only the channels tell: the side that a sound is on."""

from itertools import product
from pathlib import Path

import numpy as np
import pytest
import soundfile

import ablate as api
from ablate.data import build_conditions, load_files
from ablate.errors import InputError

DATA = ["data=folder", "data.path=clips", "data.channels=keep"]


@pytest.fixture(autouse=True)
def _clips(working_folder):
    random = np.random.default_rng(0)
    for (side, levels), take in product({"left": [1, 0.2], "right": [0.2, 1]}.items(), range(20)):
        Path("clips", side).mkdir(parents=True, exist_ok=True)
        soundfile.write(f"clips/{side}/{take}.wav", random.normal(0, 0.1, (2000 + take, 1)) * levels, 8000, "FLOAT")


def test_clips_and_their_conditions_keep_the_channels():
    corpus = load_files("clips", kind="label", channels="keep", duration=0.4, fit="repeat")
    split = corpus.splits["valid"]
    heard = soundfile.read(f"clips/{split.clips[1].name}", dtype="float32")[0]
    assert np.array_equal(split.batch([0, 1]).data[1], np.resize(heard, (3200, 2)).T)
    specs = {"room": {"rir": "builtin"}}
    dry, wet = (each.audio(1).std(axis=1) for each in build_conditions(corpus, specs, "valid", kind="label").values())
    assert wet == pytest.approx(dry, rel=1e-3)

    soundfile.write("clips/left/mono.wav", heard[:, 0], 8000)
    with pytest.raises(InputError, match=r"1 of 41 do not have 2 .*mono.wav"):
        load_files("clips", kind="label", channels="keep")


def test_a_model_learns_the_side_unless_the_channels_are_swapped(ablate):
    settings = [*DATA, "train.epochs=8", "train.batch_size=8", "hydra.launcher.n_jobs=1", "name=sides"]
    assert api.train(*settings, "noise=white", "freqmask=scaled").score == 1
    assert api.train(*settings, "swapchannels=half", "swapchannels.p=1").score == 0
    ablate("replay", "sides", "swapchannels", "--epoch", "0", "--example", "0", "--out", "heard.wav")
    left, right = soundfile.read("heard.wav")[0].std(axis=0)
    assert right == pytest.approx(5 * left) and np.load("heard.npy").shape[0] == 2


def test_a_preview_and_an_export_have_both_channels(ablate):
    changes = ["dropchannels=one", "dropchannels.p=1", "noise=white", "noise.level_db=-40"]
    ablate("preview", *DATA, *changes, "--out", "page.html")
    assert all(words in Path("page.html").read_text() for words in ("channel 2 silenced", "at -40.0 dBFS"))
    ablate("export", *DATA, "polarity=half", "--out", "copies")
    assert soundfile.info(next(Path("copies/audio").iterdir())).channels == 2
