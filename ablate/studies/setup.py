"""All that the runs of a comparison share, loaded: data, task, trainer, conditions and base recipe."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cached_property, lru_cache
from itertools import chain

from ablate import training
from ablate.augment import Compose, Foreign, Transform, in_default_order
from ablate.augment.features.front_end import OwnFrontEnd
from ablate.config.pretrained import checkpoint_of
from ablate.config.spec import PartSpec, SetupSpec
from ablate.config.transforms import build_transform
from ablate.data import (
    Corpus,
    Split,
    build_conditions,
    condition_files,
    condition_warnings,
    digest_files,
    outline,
    rotate,
)
from ablate.data.conditions.building import flattery_warnings
from ablate.digests import fingerprint
from ablate.errors import AblateError, InputError, InputTypeError
from ablate.records import About, PartRecord
from ablate.studies import identity
from ablate.studies.script import Script
from ablate.tasks import Task


def load_setup(spec: SetupSpec) -> "Setup":
    return _load(json.dumps(spec.to_config()))


@lru_cache(maxsize=2)  # a worker trains run after run on one setup
def _load(config: str) -> "Setup":
    spec = SetupSpec.from_config(json.loads(config))
    return ScriptSetup(spec) if spec.runs_script else Setup(spec)


forget_setups = _load.cache_clear  # between two calls, the files may change


class Setup:
    final_split = "test"  # on which a recipe is tried again with fresh seeds

    def __init__(self, spec: SetupSpec, corpus: Corpus | None = None) -> None:
        self.spec = spec
        self._folds: dict[tuple[int, int], Setup] = {}
        task_class = spec.task.locate()
        if not (isinstance(task_class, type) and issubclass(task_class, Task)):
            raise InputTypeError(f"task._target_ must name a subclass of ablate.tasks.Task, not {spec.task.target}")
        self.kind = task_class.kind
        code = (spec.trainer or spec.model).with_arguments()  # before the data, which is slow to load
        self.corpus: Corpus = corpus or spec.data.build(kind=self.kind)
        if not isinstance(self.corpus, Corpus):
            raise InputTypeError(f"{spec.data.target} must return an ablate.data.Corpus, not {self.corpus!r:.60}")
        self.task: Task = spec.task.build(corpus=self.corpus)
        self.trainer: training.Trainer = (
            training.FunctionTrainer(code) if spec.trainer else training.ReferenceTrainer(self.task, code, spec.train)
        )

    @cached_property
    def front_end(self) -> list[Transform]:
        if checkpoint := checkpoint_of(self.spec.model):
            return checkpoint.front_end(self.corpus.sample_rate)
        return training.front_end(self.corpus, **asdict(self.spec.features))

    @cached_property
    def conditions(self) -> dict[str, dict[str, Split]]:
        specs = self.spec.conditions
        return {split: build_conditions(self.corpus, specs, split, kind=self.kind) for split in ("valid", "test")}

    @cached_property
    def fingerprint(self) -> str:
        spec = self.spec
        return fingerprint(
            training.VERSION,
            [identity.by_content(code.to_config()) for code in (spec.task, spec.model, spec.trainer) if code],
            identity.of_settings(replace(spec.train, device="auto")),
            identity.of_settings(spec.features),
            self.corpus.fingerprint,
            self.corpus.sample_rate,
            [{name: split.fingerprint for name, split in splits.items()} for splits in self.conditions.values()],
            [identity.of_transform(build_transform(step)) for step in spec.base],
        )

    @cached_property
    def about(self) -> About:
        valid, test = self.conditions.values()
        for name, condition in self.spec.conditions.items():
            if condition.get("path"):  # recordings that the task cannot score must not wait for a run to say so
                for half in (valid, test):
                    self.trainer.trivial_scores(half[name])
        of_conditions = (condition_warnings(self.corpus, name, valid[name], test[name]) for name in valid)
        checkpoint = checkpoint_of(self.spec.model)
        return About(
            corpus=self.corpus.name,
            data=outline(self.corpus),
            warnings=[*self.corpus.warnings, *self.task.warnings, *chain.from_iterable(of_conditions)],
            synthetic=self.corpus.synthetic,
            model=checkpoint.name if checkpoint else (self.spec.trainer or self.spec.model).target,
            metric=self.trainer.default_metric,
            trivial=self.trainer.trivial_scores(self.corpus.splits["valid"]),
            percent=self.spec.trainer is None and self.task.percent,
            units=dict(self.task.units),
            class_metric=self.task.class_metric,
            groups={name: {"valid": valid[name].group_count, "test": test[name].group_count} for name in valid},
            group_word=self.corpus.splits["valid"].group_word,
            test_split=self.corpus.splits["test"].fingerprint,
        )

    def fold(self, number: int, folds: int) -> "Setup":
        """With other speakers in validation. Its fingerprint follows from its corpus."""
        if folds > 1 and (number, folds) not in self._folds:
            self._folds[number, folds] = Setup(self.spec, rotate(self.corpus, number, folds))
        return self._folds.get((number, folds), self)

    def with_epochs(self, epochs: int) -> "Setup":
        return load_setup(replace(self.spec, train=replace(self.spec.train, epochs=epochs)))

    def augmentations(self, parts: Sequence[PartRecord]) -> list[Transform]:
        """The base in its own order, with each part put in where the default order has it."""
        return _merge([build_transform(step) for step in self.spec.base], [transform_of(part) for part in parts])

    def transforms(self, parts: Sequence[PartRecord], seed: int | None) -> Compose:
        return Compose(_merge(self.augmentations(parts), self.front_end), seed=seed)

    def warnings_of(self, parts: Sequence[PartRecord]) -> list[str]:
        augmentations = self.augmentations(parts)
        return [*self.task.check(augmentations), *flattery_warnings(self.spec.conditions, augmentations)]

    def check(self, parts: Sequence[PartRecord]) -> list[str]:
        """Raise what would otherwise stop the arm's runs one by one, and return the task's warnings."""
        augmentations = self.augmentations(parts)
        warnings = self.warnings_of(parts)
        for leaf in (leaf for step in augmentations for leaf in step.leaves() if isinstance(leaf, Foreign)):
            train = self.corpus.splits["train"]
            leaf.at_strength(100)(train.batch(range(min(len(train), 16))))  # only a trial shows what it does
        unheard = set(digest_files([*condition_files(self.spec.conditions), *self.corpus.backgrounds]))
        files = [file for step in augmentations for file in step.source_files()]
        for file, digest in zip(files, digest_files(files), strict=True):
            if digest in unheard:
                raise InputError(
                    f"{file} is in both training and a condition or data.background, which flatters the augmentation: "
                    "give each its own files"
                )
        return warnings


class ScriptSetup(Setup):
    """A user's script brings the data, the task, the front end and the conditions."""

    def __init__(self, spec: SetupSpec) -> None:
        self.spec, self._folds = spec, {}
        self.trainer = self.script = Script(**spec.trainer.arguments if spec.trainer else {})
        self.corpus, self.about, self.conditions = self.script.corpus, self.script.about, {"valid": {}, "test": {}}
        self.final_split = "test" if "split" in self.script.placeholders else "valid"
        base = [identity.of_transform(build_transform(step)) for step in spec.base]
        self.fingerprint = fingerprint(training.VERSION, self.script.fingerprint, base)

    def transforms(self, parts: Sequence[PartRecord], seed: int | None) -> Compose:
        steps = self.augmentations(parts)
        on_features = any(step.domain == "features" for step in steps)
        return Compose(_merge(steps, [OwnFrontEnd()] * on_features), seed=seed)

    def warnings_of(self, parts: Sequence[PartRecord]) -> list[str]:
        return self.script.check_recipe(self.augmentations(parts))

    check = warnings_of


def identify(spec: PartSpec) -> PartRecord:
    """Build the part once, to check it and to take its fingerprint."""
    part = PartRecord(group=spec.group, option=spec.option, config=spec.config, fingerprint="", words=list(spec.words))
    try:
        part["fingerprint"] = identity.of_transform(transform_of(part))
    except (AblateError, OSError) as error:
        raise InputError(f"{spec.group}: {error}") from error
    return part


def transform_of(part: PartRecord) -> Transform:
    if "_target_" not in part["config"]:
        raise InputError(f"it is off, so its settings have no effect: choose an option with {part['group']}=...")
    return build_transform({**part["config"], "name": part["group"]})


def _merge(kept: list[Transform], added: list[Transform]) -> list[Transform]:
    merged = list(kept)
    for step in in_default_order(sorted(added, key=lambda step: step.name)):
        later = (index for index, other in enumerate(merged) if other.stage > step.stage)
        merged.insert(next(later, len(merged)), step)
    return merged
