"""`model=pretrained` as users type it."""

import shutil
from pathlib import Path

import yaml

from ablate.augment import Compose
from ablate.tracking import Store
from tests.models.checkpoints import save

PRETRAINED = ["model=pretrained", "model.name=tiny"]
QUICK = ["data.train_clips=10", "data.held_out_clips=10", "conditions.noisy=null", "conditions.reverberant=null"]


def training_of(run):
    return [run.config["train"][key] for key in ("epochs", "batch_size", "learning_rate", "weight_decay")]


def test_a_run_is_known_by_its_weights_and_not_by_their_folder(ablate):
    def key(*words):
        ablate("train", *PRETRAINED, *QUICK, *words, "name=one")
        return Store().runs("one")[-1].key

    save("whisper", "tiny")
    shutil.copytree("tiny", "moved")
    first = key()
    assert key("model.name=moved") == first
    save("whisper", "tiny", seed=1)
    assert key() != first


def test_the_model_brings_what_the_user_did_not_type_or_change_in_a_file(ablate):
    save("whisper", "tiny")
    Path("own/task").mkdir(parents=True)
    task = yaml.safe_load((Path(__file__).parents[2] / "conf/task/classify.yaml").read_text())
    task["train"]["weight_decay"] = 0.3
    Path("own/task/mine.yaml").write_text(f"# @package _global_\n{yaml.safe_dump(task)}")
    words = ["--config-dir", "own", "task=mine", "train.batch_size=32", "name=one", "hydra.launcher.n_jobs=1"]
    ablate("train", *words, *PRETRAINED, *QUICK, small=False)
    (run,) = Store().runs("one")
    assert training_of(run) == [3, 32, 1e-3, 0.3]
    Path("recipe.yaml").write_bytes(Store().read(run, "recipe.yaml"))
    assert type(Compose.load("recipe.yaml").transforms[0]).__name__ == "WhisperLogMel"
    assert "brings its own features" in ablate("train", *PRETRAINED, "features.bins=40", status=2).err


def test_confirm_leaves_behind_what_was_chosen_for_the_small_model(ablate):
    save("whisper", "tiny")
    for_small = ["train.epochs=1", "train.learning_rate=0.02", "features.bins=20", "model.channels=8"]
    ablate("tune", *QUICK, *for_small, "candidates=[noise]", "budget=4", "name=small")
    ablate("confirm", "small", *PRETRAINED, "train.batch_size=10", "seeds=2", "name=large", "hydra.launcher.n_jobs=1")
    small, large = (Store().runs(name)[-1] for name in ("small", "large"))
    assert training_of(large) == [3, 10, 1e-3, 0.01]
    assert (large.data, large.about["model"]) == (small.data, "tiny")
