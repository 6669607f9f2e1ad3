"""All that the runs of a comparison share: data, task, model, conditions and base recipe."""

import json
from collections.abc import Sequence
from functools import cached_property, lru_cache, partial
from pathlib import Path

from ablate import training
from ablate.augment import Compose, Standardize, Transform, from_config, in_default_order
from ablate.cli import identity
from ablate.cli.arms import Part
from ablate.cli.configs import Config, arguments_of, build, locate
from ablate.data import Corpus, Split, build_conditions, condition_files, condition_warnings, digest_files

SETUP_KEYS = ("data", "task", "model", "trainer", "train", "features", "conditions", "base")


def settings_of(config: Config) -> Config:
    """The part of a config that a Setup needs. The base recipe is read now, so that later edits reach no arm."""
    settings = {key: config[key] for key in SETUP_KEYS}
    settings["task"] = {key: value for key, value in config["task"].items() if key not in ("candidates", "usual")}
    settings["conditions"] = {name: spec for name, spec in (config["conditions"] or {}).items() if spec is not None}
    settings["base"] = _base(Path(config["base"])) if config["base"] else []
    return settings


def _base(path: Path) -> list[Config]:
    """Its front end gives way to ours, from `features`, so that it is the same with and without a base."""
    recipe = Compose.load(path)
    if recipe.p != 1:
        raise ValueError(f"{path} has p={recipe.p} for the whole recipe, but a base is always on: give its parts a p")
    steps = [*recipe.waveform.transforms, *recipe.features.transforms]
    return [step.to_config() for step in steps if not isinstance(step, Standardize)]


def load_setup(settings: Config) -> "Setup":
    return _load(json.dumps(settings))


@lru_cache(maxsize=2)  # a worker trains run after run on one setup
def _load(settings: str) -> "Setup":
    return Setup(json.loads(settings))


class Setup:
    def __init__(self, settings: Config) -> None:
        self.settings = settings
        self.train_settings = training.Settings(**settings["train"])
        self.kind = locate(settings["task"]["_target_"]).kind
        self.encoder = partial(locate(settings["model"]["_target_"]), **arguments_of(settings["model"]))
        trainer = settings["trainer"]
        self.trainer = partial(locate(trainer["_target_"]), **arguments_of(trainer)) if trainer["_target_"] else None
        self.corpus: Corpus = build(settings["data"], kind=self.kind)
        self.task = build(settings["task"], corpus=self.corpus)

    @cached_property
    def front_end(self) -> list[Transform]:
        return training.front_end(self.corpus, **self.settings["features"])

    @cached_property
    def conditions(self) -> dict[str, dict[str, Split]]:
        specs = self.settings["conditions"]
        return {split: build_conditions(self.corpus, specs, split, kind=self.kind) for split in ("valid", "test")}

    @cached_property
    def fingerprint(self) -> str:
        settings = {key: self.settings[key] for key in ("task", "model", "trainer", "features")}
        settings["train"] = {key: value for key, value in self.settings["train"].items() if key != "device"}
        return identity.fingerprint(
            training.VERSION,
            identity.by_content(settings),
            self.corpus.fingerprint,
            self.corpus.sample_rate,
            [{name: split.fingerprint for name, split in splits.items()} for splits in self.conditions.values()],
            [identity.of_transform(from_config(step)) for step in self.settings["base"]],
        )

    @cached_property
    def about(self) -> Config:
        """What a report says of this setup."""
        own = self.trainer is not None
        valid, test = self.conditions.values()
        for name, spec in self.settings["conditions"].items():
            if spec.get("path") and not own:  # recordings that the task cannot score must not wait for a run to say so
                for half in (valid, test):
                    self.task.trivial_scores(half[name])
        of_conditions = (condition_warnings(self.corpus, name, valid[name], test[name]) for name in valid)
        return {
            "corpus": self.corpus.name,
            "data": self.corpus.summary,
            "warnings": [*self.corpus.warnings, *(warning for warnings in of_conditions for warning in warnings)],
            "synthetic": self.corpus.synthetic,
            "model": self.settings["trainer" if own else "model"]["_target_"],
            "metric": None if own else self.task.default_metric,
            "trivial": {} if own else self.task.trivial_scores(self.corpus.splits["valid"]),
            "percent": not own,
        }

    def augmentations(self, parts: Sequence[Part]) -> list[Transform]:
        """The base in its own order, with each part put in where the default order has it."""
        return _merge([from_config(step) for step in self.settings["base"]], [transform_of(part) for part in parts])

    def transforms(self, parts: Sequence[Part], seed: int | None) -> Compose:
        return Compose(_merge(self.augmentations(parts), self.front_end), seed=seed)

    def check(self, parts: Sequence[Part]) -> list[str]:
        """Raise what would otherwise stop the runs one by one, and return the task's warnings."""
        augmentations = self.augmentations(parts)
        warnings = self.task.check(augmentations)
        if self.trainer is None:
            training.check_encoder(self.encoder, self.settings["features"]["bins"])
        else:
            training.check_trainer(self.trainer)
        unheard = set(digest_files([*condition_files(self.settings["conditions"]), *self.corpus.backgrounds]))
        files = [file for step in augmentations for file in step.source_files()]
        for file, digest in zip(files, digest_files(files), strict=True):
            if digest in unheard:
                raise ValueError(
                    f"{file} is in both training and a condition or data.background, which flatters the augmentation: "
                    "give each its own files"
                )
        return warnings


def transform_of(part: Part) -> Transform:
    return from_config({**part.config, "name": part.group})


def _merge(kept: list[Transform], added: list[Transform]) -> list[Transform]:
    merged = list(kept)
    for step in in_default_order(sorted(added, key=lambda step: step.name)):
        later = (index for index, other in enumerate(merged) if other.stage > step.stage)
        merged.insert(next(later, len(merged)), step)
    return merged
