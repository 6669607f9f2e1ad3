"""`site=` in every command, and the candidates that a ready-made condition brings."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import ablate as library
from ablate.augment import Compose
from ablate.commands.calls import engine_call
from ablate.config.reading import study_spec, tune_spec
from ablate.data.site.hearing import hear
from ablate.data.site.summary import summarise
from ablate.errors import InputError
from ablate.experiment import preflight
from ablate.experiment.setup import load_setup
from tests.sites import hiss, plant, recording, utterances, write

SMALL = {"data.train_clips": 30, "data.held_out_clips": 20, "hydra.launcher.n_jobs": 1}
ONLY_THE_SITE = {"conditions": None, "site": "shop <1>"}


@pytest.fixture(autouse=True)
def site(working_folder):
    return plant(Path("shop <1>"), high_hz=2000, snr_db=10, level_db=-45)


def fit(transforms, seed, splits, score, conditions):
    """Each augmentation helps at the site, and hurts on clean audio."""
    gain, luck = 0.03 * len(transforms.waveform.transforms), seed % 3 / 1000
    return {"accuracy": ({name: 0.5 + luck + (gain if name == "site" else -gain) for name in conditions}, True)}


def fitted(*settings, command="study", small=SMALL, **keywords):
    with engine_call(command, [small, *settings], keywords) as composer:
        return preflight.fitted_to_data((study_spec if command == "study" else tune_spec)(composer))


def options(spec):
    return {part.group: part.option for part in spec.parts}


def test_a_tune_aims_at_the_site_and_its_report_is_remade_from_the_store_alone(site, capsys):
    result = library.tune(SMALL, ONLY_THE_SITE, candidates=["pitch"], trainer=fit, budget=4, seeds=2, name="shop")
    assert "training clips" in capsys.readouterr().out
    assert result.site.high_hz == pytest.approx(2000, rel=0.15)
    assert result.site.training.level_db > result.site.level_db + 10
    steps = {step.name: step for step in Compose.load("results/shop/recipe.yaml").waveform.transforms}
    assert list(steps) == ["pitch", "bandlimit", "noise", "gain"]
    assert steps["bandlimit"].high_hz[0] < 2000 < steps["bandlimit"].high_hz[1]
    page = Path("results/shop/report.html").read_text()
    assert "training-noise.wav" in page
    assert "shop &lt;1&gt;" in page
    assert "shop <1>" not in page

    assert library.confirm("shop", "seeds=3", "hydra.launcher.n_jobs=1").site == result.site
    shutil.rmtree(site)
    again = library.load("shop", out="again")
    assert again.site == result.site
    assert Path("again/site.svg").read_text() == Path("results/shop/site.svg").read_text()


def test_the_condition_sounds_like_the_site():
    setup = load_setup(fitted(ONLY_THE_SITE).setup)
    clips = setup.conditions["valid"]["site"]
    heard = [hear(clips.audio(row), 8000, True, 0) for row in range(len(clips))]
    made, site = summarise(heard, 8000, True, len(clips), 1), setup.site.profile
    assert made.top.hz == pytest.approx(site.high_hz, rel=0.15)
    assert made.level_db == pytest.approx(site.level_db, abs=3)
    assert setup.site.condition["noise"]["snr_db"] == pytest.approx([site.snr_db] * 2, abs=3)


def test_the_site_is_the_target_and_replaces_the_usual_options_unless_others_are_typed():
    spec = fitted(ONLY_THE_SITE)
    assert spec.goal.weights == {"site": 1}
    assert [part.group for part in spec.matched_parts] == ["bandlimit", "gain", "noise"]
    assert options(spec).items() >= {"noise": "site", "pitch": "two"}.items()

    spec = fitted(
        ONLY_THE_SITE, "target=clean", "gain=none", "noise=site,white", "bandlimit.p=0.5", "candidates=[clip]"
    )
    assert spec.goal.weights == "first"
    chosen = [(part.group, part.option, part.config["p"]) for part in spec.parts]
    assert chosen == [
        ("bandlimit", "site", 0.5),
        ("clip", "mild", 0.3),
        ("noise", "site", 0.7),
        ("noise", "white", 0.6),
    ]


def test_a_site_without_noise_leaves_the_usual_one():
    spec = fitted(site=write(Path("calls"), [0.03 * utterances()]))
    assert options(spec)["noise"] == "varied"
    assert "noise" not in spec.matched


def test_a_run_trains_with_what_matches_the_site_and_data_shows_its_table(ablate):
    assert library.train(SMALL, ONLY_THE_SITE, trainer=fit).records[0].arm == "bandlimit+gain+noise"
    sweep = library.train(
        SMALL, ONLY_THE_SITE, "gain=none", "noise=none,site", trainer=fit, multirun=True, name="sweep"
    )
    assert set(sweep.runs["arm"]) == {"bandlimit", "bandlimit+noise"}
    assert "top of the band" in ablate("data", "data.train_clips=30", "data.held_out_clips=20", "site=shop <1>").out


def test_a_script_gets_the_band_and_all_of_the_noise():
    spec = fitted({"site": "shop <1>", "trainer.command": "true {recipe}", "data": "none"}, small={})
    assert [part.group for part in spec.matched_parts] == ["bandlimit", "noise"]
    assert spec.goal.weights == "first"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"noise": "site"}, "add site=FOLDER"),
        ({"site": ""}, "one folder or file"),
        ({**ONLY_THE_SITE, "noises": "shop <1>"}, "in both training and a condition"),
        ({**ONLY_THE_SITE, "clip": "site", "noise": "none", "gain": "none", "bandlimit": "none"}, "nothing to study"),
    ],
)
def test_mistakes_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        library.study(SMALL, settings, trainer=fit, dry_run=True)


def test_noises_that_hold_speech_are_named():
    (warning,) = fitted(
        noises=write(Path("noises"), [0.1 * hiss(80000), recording(), np.sin(np.arange(80000))])
    ).warnings
    assert [name for name in ("take0", "take1", "take2") if name in warning] == ["take1"]


def test_ready_made_conditions_bring_their_candidates_unless_some_are_named():
    spec = fitted("conditions=[telephone,other_microphone]", command="tune")
    brought = {"bandlimit": "telephone", "codec": "telephone", "equalizer": "strong", "gain": "mild"}
    assert {part.group: part.option for part in spec.matched_parts} == brought
    assert options(fitted("conditions=telephone", "candidates=[gain]")) == {"gain": "mild"}
