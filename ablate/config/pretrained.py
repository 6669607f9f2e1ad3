"""What a pretrained model brings to a setup: its commit, its features and its way of training."""

import re
from collections.abc import Collection

from ablate import models
from ablate.config import groups
from ablate.config.components import Component, Config, mapping
from ablate.documents import read_yaml
from ablate.errors import InputError

# Settings that are chosen for one model, and say nothing of another that is trained in a different way.
OF_THE_MODEL = re.compile(
    r"features\..*|train\.(epochs|batch_size|learning_rate|weight_decay|warm_up|head_rate_factor)"
)


def checkpoint_of(model: Component) -> "models.Checkpoint | None":
    if not (model.target.startswith("ablate.") and model.target.endswith(".PretrainedEncoder")):
        return None
    return models.Checkpoint.find(model.arguments.get("name"), model.arguments.get("revision"))


def shipped_training(task: str | None) -> Config:
    """Return the `train` section of our own option for a task."""
    shipped = task if task in groups.options()["task"] else "classify"  # which a user's own task starts from
    return read_yaml(groups.CONF / "task" / f"{shipped}.yaml")["train"]


def brought_by_model(settings: Config, typed: Collection[str], task: str | None) -> Config:
    """The sections that a pretrained model changes. What the user typed, or changed in a file, stays."""
    model = Component.from_stored("model", settings["model"])
    if (checkpoint := checkpoint_of(model)) is None:
        return {}
    for key in ("_target_", "command"):
        if mapping("trainer", settings["trainer"] or {}).get(key):
            raise InputError(f"model=pretrained has no effect on your own trainer: drop it, or add trainer.{key}=null")
    for key in typed:
        if key.startswith("features.") and checkpoint.family.brings_features:
            raise InputError(f"{checkpoint.name} brings its own features: leave {key} out")
    of_task = shipped_training(task)
    train = mapping("train", settings["train"])
    for key, value in models.fine_tuning(checkpoint, model.arguments.get("freeze"), of_task["epochs"]).items():
        if f"train.{key}" not in typed and train.get(key, of_task[key]) == of_task[key]:
            train[key] = value
    brought = {
        "model": {**settings["model"], "revision": checkpoint.revision},  # so a new commit reaches no later run
        "train": train,
    }
    if checkpoint.family.brings_features:
        features = checkpoint.front_end(16000)[0].settings()
        brought["features"] = {key: features[key] for key in ("bins", "window_ms", "hop_ms")}
    return brought
