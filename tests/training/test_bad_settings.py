"""Any wrong value for any setting of the audio side gets our error, with the setting's key."""

from functools import partial
from pathlib import Path

import pytest
import soundfile
import yaml

from ablate import data, models, tasks
from ablate.errors import AblateError
from ablate.training.features import front_end
from ablate.training.network import check_encoder
from ablate.training.settings import Settings
from tests.training.runs import demo

CONF = Path(__file__).parents[2] / "conf"
WRONG = ["x", [1], {"a": 1}, None, -1, True, float("nan"), 10**9]
# What is in fact right for some settings.
RIGHT = {"seed": [10**9], "skip_bad": [True], "balance": [True], "strides": [[1]], "snr_db": [-1], "threads": [None]}
RIGHT |= {"learning_rate": [10**9], "wake_word": [None], "train_clips": [None], "held_out_clips": [None]}
RIGHT |= {"unit": ["x", None], "rates_sound": [True, None], "loud_mean": [True]}


def shipped(name):
    return yaml.safe_load((CONF / f"{name}.yaml").read_text())


def unrefused(section, build, settings, optional=()):
    """Each wrong value that was taken, or whose error does not name its key. Other errors than ours pass through."""
    for key in settings.keys() - {"_target_", "candidates", "usual", "preset", "tune_model"}:
        for value in WRONG:
            if repr(value) in map(repr, RIGHT.get(key, [])) or (value is None and key in optional):
                continue
            try:
                build(**{key: value})
                yield key, value, "taken"
            except AblateError as error:
                if f"{section}.{key}" not in str(error):
                    yield key, value, str(error)


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    for row in range(6):
        soundfile.write(folder / f"{row}.wav", data.speech(0.2, 8000, row), 8000)
    (folder / "clips.csv").write_text(
        "\n".join(["path,label", *(f"{row}.wav,{'mena' if row % 2 else 'mina'}" for row in range(6))])
    )
    return folder / "clips.csv"


@pytest.mark.parametrize("option", [path.stem for path in sorted(CONF.glob("data/*.yaml")) if path.stem != "none"])
def test_data(option, table):
    settings = shipped(f"data/{option}")
    loader = getattr(data, settings["_target_"].rpartition(".")[2])
    kind = {"an4": "text", "soundscapes": "events"}.get(option, "label")
    given = {"path": table} if "path" in settings else {}

    def load(**changed):
        return loader(kind=kind, **({} if "train" in changed else given) | changed)

    optional = {key for key, value in settings.items() if value is None} | {"columns"}
    optional |= {"sample_rate"} if given else set()
    assert not list(unrefused("data", load, settings, optional - {"path"}))
    if given:
        with pytest.raises(AblateError, match=r"data\.colour"):
            load(colour="red")


@pytest.mark.parametrize("option", [path.stem for path in sorted(CONF.glob("task/*.yaml"))])
def test_task_train_and_features(option):
    config = shipped(f"task/{option}")
    task = getattr(tasks, config["task"]["_target_"].rpartition(".")[2])
    corpus = demo(task.kind)
    assert not list(unrefused("task", partial(task, corpus), config["task"]))
    assert not list(unrefused("train", Settings, config["train"]))
    assert not list(unrefused("features", partial(front_end, corpus), config["features"]))


def test_model():
    assert not list(unrefused("model", partial(models.ConvEncoder, 40), shipped("model/conv_clip")))
    with pytest.raises(AblateError, match="weights"):
        models.ConvEncoder(40, channels=60_000)
    with pytest.raises(AblateError, match="colour"):
        check_encoder(partial(models.ConvEncoder, colour="red"), 40)


def test_conditions(table):
    def build(spec, **changed):
        data.build_conditions(demo(), {"own": spec | changed}, "valid", kind="label")

    corrupted = {"noise": str(table.with_name("0.wav")), "rir": str(table.with_name("1.wav")), "snr_db": 5}
    recorded = {"path": table, **dict.fromkeys(["columns", "audio_root", "speaker_pattern", "skip_bad"])}
    for spec in (corrupted, recorded):
        assert not list(unrefused("conditions.own", partial(build, spec), spec, optional=spec))
        with pytest.raises(AblateError, match=r"conditions\.own cannot take colour"):
            build(spec, colour="red")
