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
from ablate.config.transforms import build_transform, config_of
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
from ablate.data.site.matching import Match, match_site
from ablate.digests import fingerprint
from ablate.directions import usual_direction
from ablate.errors import AblateError, InputError
from ablate.experiment import doubts, identity, length
from ablate.experiment.loading import label_kind, load_corpus
from ablate.experiment.predictor import OwnModel
from ablate.experiment.script import Script
from ablate.profiles import Profile
from ablate.records import About, PartRecord
from ablate.tasks import Task
from ablate.training.features import front_end
from ablate.training.function import FunctionTrainer
from ablate.training.reference import ReferenceTrainer
from ablate.training.trainer import Trainer
from ablate.usercode import folders


def load_setup(spec: SetupSpec) -> "Setup":
    return _load(json.dumps(spec.to_config()))


@lru_cache(maxsize=2)  # a worker trains run after run on one setup
def _load(config: str) -> "Setup":
    spec = SetupSpec.from_config(json.loads(config))
    return (ScriptSetup if spec.runs_script else PredictorSetup if spec.predictor else Setup)(spec)


forget_setups = _load.cache_clear  # between two calls, the files may change


class Setup:
    final_split = "test"  # on which a recipe is tried again with fresh seeds

    def __init__(self, spec: SetupSpec, corpus: Corpus | None = None) -> None:
        self.spec = spec
        self._folds: dict[tuple[int, int], Setup] = {}
        self._chance: dict[str, dict[str, float]] = {}
        own = [code for code in (spec.task, spec.model, spec.trainer) if code and not code.target.startswith("ablate.")]
        self.folders = folders.named_in([list(code.arguments.values()) for code in own])
        self.kind = label_kind(spec)
        code = (spec.trainer or spec.model).with_arguments()  # before the data, which is slow to load
        self.corpus: Corpus = corpus or load_corpus(spec)
        if spec.untested and not corpus:
            self.corpus = _without_test_clips(self.corpus, set(spec.untested))
        self.task: Task = spec.task.build(corpus=self.corpus)
        self.trainer: Trainer = FunctionTrainer(code) if spec.trainer else ReferenceTrainer(self.task, code, spec.train)

    @cached_property
    def front_end(self) -> list[Transform]:
        if (checkpoint := checkpoint_of(self.spec.model)) and checkpoint.family.brings_features:
            if self.corpus.channels > 1:
                raise InputError("this pretrained model hears one channel: use data.channels=mix, or another model")
            return checkpoint.front_end(self.corpus.sample_rate)
        return front_end(self.corpus, **asdict(self.spec.features))

    @cached_property
    def site(self) -> Match | None:
        return match_site(self.spec.site, None if self.spec.runs_script else self.corpus) if self.spec.site else None

    @property
    def site_profile(self) -> Profile | None:
        return self.site.profile if self.site else None

    @cached_property
    def conditions(self) -> dict[str, dict[str, Split]]:
        specs = self.spec.conditions
        valid = build_conditions(self.corpus, specs, "valid", kind=self.kind)
        # A probe never scores the test split, so it is spared its conditions.
        return {
            "valid": valid,
            "test": valid if self.spec.scored else build_conditions(self.corpus, specs, "test", kind=self.kind),
        }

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
                    self.trainer.chance_scores(half[name])
        of_conditions = [
            condition_warnings(self.corpus, name, valid[name], test[name]) for name in valid if valid is not test
        ]
        checkpoint = checkpoint_of(self.spec.model)
        groups = {name: {"valid": valid[name].group_count, "test": test[name].group_count} for name in valid}
        about = About(
            corpus=self.corpus.name,
            data=outline(self.corpus),
            warnings=[*self.corpus.warnings, *self.task.warnings, *chain.from_iterable(of_conditions)],
            synthetic=self.corpus.synthetic,
            model=checkpoint.name if checkpoint else (self.spec.trainer or self.spec.model).target,
            metric=self.trainer.default_metric,
            directions={},
            chance=self.chance("valid"),
            percent=self.spec.trainer is None and self.task.percent,
            units=dict(self.task.units),
            class_metric=self.task.class_metric,
            groups={} if self.corpus.synthetic else groups,  # made-up voices stand for no others
            group_word=self._group_word(),
            test_split=self.corpus.splits["test"].fingerprint,
            unread=[],
            doubts=doubts.of_data(self.corpus)
            | length.doubts_of(self.spec, self.corpus)
            | ({"rated sound": ""} if self.task.rates_sound and valid.keys() - {"clean"} else {}),
            arm_doubts={},
        )
        return self._with_site(about)

    def _with_site(self, about: About) -> About:
        if self.site:
            about["site"] = asdict(self.site.profile)
            about["doubts"] |= {"site": doubt} if (doubt := self.site.profile.doubt) else {}
        return about

    def _group_word(self) -> str:
        """The setting that finds a speaker is also how a user names an instrument or a machine."""
        data = self.spec.data.arguments
        is_borrowed = data.get("speaker_pattern") or (data.get("columns") or {}).get("speaker")
        return (
            "groups" if is_borrowed and self.kind not in ("text", "speaker") else self.corpus.splits["valid"].group_word
        )

    @property
    def rates_sound(self) -> bool:
        return self.task.rates_sound

    @property
    def scores_examples(self) -> bool:
        """Whether its runs give each example's score, and can keep their models."""
        return isinstance(self.trainer, ReferenceTrainer)

    def knows_direction(self, metric: str | None) -> bool:
        """Whether a result is sure to tell which way the deciding metric runs."""
        return True

    def chance(self, split: str) -> dict[str, float]:
        if split not in self._chance:
            self._chance[split] = self.trainer.chance_scores(self.corpus.splits[split])
        return self._chance[split]

    def fold(self, number: int | None, folds: int) -> "Setup":
        """The setup with other groups in validation, or with None this one. Its fingerprint follows from its corpus."""
        if number is None or folds == 1:
            return self
        if (number, folds) not in self._folds:
            self._folds[number, folds] = Setup(self.spec, rotate(self.corpus, number, folds))
        return self._folds[number, folds]

    def augmentations(self, parts: Sequence[PartRecord]) -> list[Transform]:
        """The base in its own order, with each part put in where the default order has it."""
        return _merge([build_transform(step) for step in self.spec.base], [transform_of(part) for part in parts])

    def transforms(self, parts: Sequence[PartRecord], seed: int | None) -> Compose:
        return Compose(_merge(self.augmentations(parts), self.front_end), seed=seed)

    def warnings_of(self, parts: Sequence[PartRecord]) -> list[str]:
        augmentations = self.augmentations(parts)
        return [*self.task.check(augmentations), *flattery_warnings(self.spec.conditions, augmentations)]

    def doubts_of(self, parts: Sequence[PartRecord]) -> dict[str, str]:
        flattered = flattery_warnings(self.spec.conditions, self.augmentations(parts))
        harmful = [part["group"] for part in parts if self.rates_sound and part["group"] not in doubts.KEEP_RATINGS]
        found = {"simulated condition": " ".join(flattered), "changes ratings": ", ".join(harmful)}
        return {kind: detail for kind, detail in found.items() if detail}

    def check(self, parts: Sequence[PartRecord]) -> list[str]:
        """Raise what would otherwise stop the arm's runs one by one, and return the task's warnings."""
        augmentations = self.augmentations(parts)
        warnings = self.warnings_of(parts)
        for leaf in (leaf for step in augmentations for leaf in step.leaves() if isinstance(leaf, Foreign)):
            train = self.corpus.splits["train"]
            leaf.at_strength(100)(train.batch(range(min(len(train), 16))))  # only a trial shows what it does
        unheard = set(digest_files([*condition_files(self.spec.conditions), *self.corpus.backgrounds]))
        files = [file for step in augmentations for file in step.source_files()]
        of_site = {file.resolve() for file in self.site.files} if self.site and files else set()
        for file, digest in zip(files, digest_files(files), strict=True):
            if digest in unheard or file.resolve() in of_site:
                raise InputError(
                    f"{file} is in both training and a condition or data.background, which flatters the augmentation: "
                    "give each its own files"
                )
        return warnings


class ScriptSetup(Setup):
    """A user's script brings the data, the task, the front end and the conditions."""

    rates_sound = False

    def __init__(self, spec: SetupSpec) -> None:
        self.spec, self._chance = spec, {"valid": {}, "test": {}}
        self.trainer = self.script = Script(**spec.trainer.arguments if spec.trainer else {})
        self.folders = self.script.folders
        self.corpus, self.conditions = self.script.corpus, {"valid": {}, "test": {}}
        self.about = self._with_site(self.script.about)
        self.final_split = "test" if "split" in self.script.placeholders else "valid"
        base = [identity.of_transform(build_transform(step)) for step in spec.base]
        self.fingerprint = fingerprint(training.VERSION, self.script.fingerprint, base)

    def transforms(self, parts: Sequence[PartRecord], seed: int | None) -> Compose:
        steps = self.augmentations(parts)
        on_features = any(step.domain == "features" for step in steps)
        return Compose(_merge(steps, [OwnFrontEnd()] if on_features else []), seed=seed)

    def warnings_of(self, parts: Sequence[PartRecord]) -> list[str]:
        return self.script.check_recipe(self.augmentations(parts))

    check = warnings_of

    def doubts_of(self, parts: Sequence[PartRecord]) -> dict[str, str]:
        return {}

    def knows_direction(self, metric: str | None) -> bool:
        return metric is not None and (metric in self.script.directions or usual_direction(metric) is not None)


class PredictorSetup(Setup):
    """A user's trained model brings its own front end, and its clips have no splits."""

    def __init__(self, spec: SetupSpec) -> None:
        assert spec.predictor
        self.spec, self._chance, self.kind = spec, {}, label_kind(spec)
        self.folders = folders.named_in([list(spec.predictor.arguments.values())])
        self.trainer = self.model = OwnModel(spec)
        self.corpus, self.task, self.front_end = self.model.corpus, self.model.task, []
        scored = {name: split.fingerprint for name, split in self.conditions["valid"].items()}
        task = identity.by_content(spec.task.to_config())
        self.fingerprint = fingerprint(training.VERSION, self.model.fingerprint, task, spec.train.batch_size, scored)
        doubts = {kind: at for kind, at in self.about["doubts"].items() if kind in ("synthetic", "site", "rated sound")}
        self.about |= {"model": self.model.name, "doubts": doubts | self.model.doubts, "labelled": self.corpus.labelled}
        self.about |= {"unread": ["model", "train", "features"], "warnings": self.corpus.warnings, "test_split": ""}


def _without_test_clips(corpus: Corpus, digests: set[str]) -> Corpus:
    test = corpus.splits["test"]
    rows = [row for row, digest in enumerate(test.digests) if digest not in digests]
    test = test.select(rows)
    splits = {**corpus.splits, "test": test}
    return replace(corpus, splits=splits, fingerprint=fingerprint(corpus.fingerprint, test.fingerprint))


def identify(spec: PartSpec) -> PartRecord:
    """Build the part once, to check it and to take its fingerprint."""
    part = PartRecord(
        group=spec.group, option=spec.option, config=spec.config, fingerprint="", overrides=list(spec.overrides)
    )
    try:
        part["fingerprint"] = identity.of_transform(transform_of(part))
    except (AblateError, OSError) as error:
        raise InputError(f"{spec.group}: {error}") from error
    return part


def transform_of(part: PartRecord) -> Transform:
    if "_target_" not in part["config"]:
        raise InputError(f"it is off, so its settings have no effect: choose an option with {part['group']}=...")
    return build_transform({**part["config"], "name": part["group"]})


def scaled(spec: PartSpec, factor: float) -> PartSpec:
    """Return the part at so many times its strength."""
    if factor == 1:
        return spec
    config = config_of(transform_of(identify(spec)).at_strength(factor))
    return replace(spec, config={key: value for key, value in config.items() if key != "name"})


def _merge(kept: list[Transform], added: list[Transform]) -> list[Transform]:
    merged = list(kept)
    for step in in_default_order(sorted(added, key=lambda step: step.name)):
        later = (index for index, other in enumerate(merged) if other.stage > step.stage)
        merged.insert(next(later, len(merged)), step)
    return merged
