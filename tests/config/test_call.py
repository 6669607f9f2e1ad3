"""Python values mean what the shell's overrides mean, and every value is checked."""

import json
import math
import os
from pathlib import Path

import numpy as np
import pytest

from ablate.augment import Choice
from ablate.commands.calls import engine_call
from ablate.config.reading import KEYS, study_spec, sweep_specs
from ablate.errors import AblateError

pytestmark = pytest.mark.usefixtures("working_folder")


def spec_of(*settings, **keywords):
    with engine_call("study", settings, keywords) as composer:
        return study_spec(composer)


def test_mappings_and_keywords_give_the_spec_that_words_give():
    overrides = ["noise=white,pink", "noise.snr_db=[5,15]", "speed=kaldi", "speed.factor='0.9|1.1'", "train.epochs=3"]
    by_words = spec_of(*overrides, "seeds=auto", "margin=1e-05", "conditions.noisy=null")
    by_values = spec_of(
        {"noise": ["white", "pink"], "noise.snr_db": (5, 15)},
        ["speed=kaldi", {"speed.factor": Choice(0.9, 1.1)}],
        train={"epochs": np.int64(3)},
        seeds="auto",
        margin=1e-5,
        conditions={"noisy": None},
    )
    assert by_values == by_words
    with pytest.raises(AttributeError):
        by_words.seeds = 3


def test_lists_of_seeds_and_the_shells_flags_make_a_sweep():
    Path("mine").mkdir()
    with engine_call("train", ["-m", "--config-dir", "mine"], {"seed": range(3), "gain": ["none", "mild"]}) as composer:
        (sweep,) = sweep_specs(composer)
    assert sweep.seeds == (0, 1, 2)
    assert sweep.spec.commands.whole == "ablate train -m --config-dir mine seed=0,1,2 gain=none,mild"


@pytest.mark.parametrize(
    "text", ["x${oc.env:HOME}", "${oc.env:HOME}", "x\\${name}", "a,b", "[1]", "'it's", "007", "null"]
)
def test_text_from_python_stays_as_it_is(text):
    setup = spec_of(
        "data=folder", "gain=mild", {"data.path": Path(text), "trainer.note": text}, trainer=json.dumps
    ).setup
    assert setup.data.arguments["path"] == setup.trainer.arguments["note"] == text


def test_a_key_of_the_users_own_may_feed_others_and_a_word_may_read_the_environment():
    spec = spec_of("+often=0.9", "gain=mild", "gain.p=${often}", "data=folder", "data.path=${oc.env:HOME}/clips")
    assert spec.parts[0].config["p"] == 0.9
    assert spec.setup.data.arguments["path"] == f"{os.environ['HOME']}/clips"


@pytest.mark.parametrize("key", [*KEYS, "longer.arms", "longer.multiple", "config_dir", "multirun"])
def test_no_value_of_the_wrong_kind_gets_into_a_spec(key):
    wrong = {"name": [{"a": 1}], "target": [None], "margin": ["x", math.nan, True], "level": ["x", None, True]}
    for value in wrong.get(key, [-1.5, {"unknown": 1}]):
        with pytest.raises(AblateError):
            spec = spec_of("gain=mild", {key: value})
            spec.design.build()


def test_a_list_that_holds_itself_is_refused():
    endless = []
    endless.append(endless)
    with pytest.raises(ValueError, match="holds itself"):
        spec_of(candidates=endless)


def test_a_pattern_in_a_mapping_is_taken_as_it_is():
    patterns = {"speaker_pattern": r"_([a-z]{1,9})_\d'", "label_pattern": "^(.)"}
    with engine_call("study", ["data=folder", "data.path=clips"], {"data": patterns}) as composer:
        assert study_spec(composer).setup.data.arguments.items() >= patterns.items()
