"""From a call's composed configs to its spec: the setup, and the augmentations that it asks for."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path

from omegaconf import DictConfig

from ablate.augment import Compose, Standardize, Transform
from ablate.config import script
from ablate.config.components import Component, Config, mapping, names, require
from ablate.config.composer import REPORT_KEYS, STUDY_KEYS, TUNE_KEYS, Composer, is_auto_epochs, resolve
from ablate.config.launchers import LauncherSpec
from ablate.config.pretrained import brought_by_model
from ablate.config.recordings import SETTINGS, USES, own_recordings
from ablate.config.spec import CommandLines, PartSpec, SetupSpec, StudySpec, SweepSpec
from ablate.config.transforms import check_rebuilds, config_of
from ablate.config.tuning import Budget, TuneSpec, strengths_of, weights_of
from ablate.config.words import Override, check_runs, combinations, command_line, parse
from ablate.errors import InputError, nearest

SETUP_KEYS = tuple(field.name for field in fields(SetupSpec))
KEYS = (*SETUP_KEYS, *STUDY_KEYS, *REPORT_KEYS, *SETTINGS, "name", "seed", "metric", "target")
MOST_ALTERNATIVES = 1000  # of one group in a study


def study_spec(composer: Composer) -> StudySpec:
    config = composer.compose(composer.fixed)
    return _spec(composer, config, composer.fixed, _candidates(composer, config))


def tune_spec(composer: Composer) -> TuneSpec:
    """For `confirm`, without candidates."""
    config, call = composer.compose(composer.fixed), composer.call
    if call.command == "tune" and (model := _model_for_tunes(composer, config)):
        return tune_spec(Composer(replace(call, words=[f"model={model}", *call.words])))
    settings = resolve(config, [*TUNE_KEYS, "target", "task", "folds"])
    preset = settings["preset"] or mapping("task", settings["task"]).get("preset") or "keywords"
    candidates = _candidates(composer, config, also=strengths_of(preset)) if call.command == "tune" else []
    study = _spec(composer, config, composer.fixed, candidates)
    guards = mapping("guard", {} if settings["guard"] is None else settings["guard"])
    lasting = {*SETUP_KEYS, *SETTINGS, *composer.options, "seed", "seeds", "metric", "target", "guard", "level"}
    lasting -= {*composer.groups, "base"}
    return TuneSpec(
        study=study,
        budget=Budget.of(settings["budget"]),
        weights=weights_of(settings["target"], ["clean", *study.setup.conditions]),
        guards={condition: loss for condition, loss in guards.items() if loss is not None},
        preset=preset,
        words=tuple(word.typed for word in composer.shared if word.root in lasting or _is_own_key(word)),
        config_dir=str(call.config_dir) if call.config_dir else None,
        auto_epochs=_has_auto_epochs(composer, study.setup),
        auto_folds=call.command == "tune" and settings["folds"] == "auto",
    )


def _model_for_tunes(composer: Composer, config: DictConfig) -> str | None:
    """The task's `tune_model`, unless the user has chosen a model or a trainer."""
    settings = resolve(config, ["task", "trainer"])
    has_trainer = any(value is not None for value in mapping("trainer", settings["trainer"] or {}).values())
    is_chosen = has_trainer or any(word.key in ("model", "model._target_") for word in composer.words)
    return None if is_chosen else mapping("task", settings["task"]).get("tune_model")


def _has_auto_epochs(composer: Composer, setup: SetupSpec) -> bool:
    typed = [is_auto_epochs(word) for word in composer.words if word.key == "train.epochs"]
    if any(typed) and setup.trainer:
        raise InputError("train.epochs=auto cannot lengthen your own trainer: leave it out")
    return any(typed) if typed else composer.call.command == "tune" and not setup.trainer


def _is_own_key(word: Override) -> bool:
    return word.root not in (*KEYS, *TUNE_KEYS, "hydra")


def _candidates(composer: Composer, config: DictConfig, also: Iterable[str] = ()) -> list[PartSpec]:
    """The groups that are switched on or listed, or else the task's usual ones and those of `also`."""
    settings = resolve(config, ["candidates", "task", "data"])
    chosen = {word.key: word for word in composer.words if word.key in composer.groups}
    on = [group for group in composer.groups if group not in chosen and config.get(group)]
    on += [group for group, word in chosen.items() if set(word.values) - {"none"}]
    wanted = {*on, *_known_groups(composer, names("candidates", settings["candidates"]))}
    if by_default := not wanted and not composer.call.transforms:
        wanted = {*_known_groups(composer, list(_options(settings["task"], "candidates"))), *also}

    by_group = {}
    for group in composer.groups:
        words = _words_for(composer, config, group)
        if group in wanted and group not in on and all(word.key != group for word in words):
            words = [_usual(composer, settings["task"], group), *words]
        if math.prod(len(word.values) for word in words) > MOST_ALTERNATIVES:
            raise InputError(f"{group} has more than {MOST_ALTERNATIVES:,} alternatives: try fewer")
        if words or group in wanted:
            by_group[group] = words
    parts = [part for each in _all_alternatives(composer, composer.shared, by_group) for part in each if part]
    if by_default and mapping("data", settings["data"]).get("_target_") == script.NO_DATA:
        parts = [part for part in parts if script.suits_any_script(part.config) or composer.words_for(part.group)]
    parts += _objects(composer)
    if not parts:
        raise InputError("every augmentation is off, so there is nothing to study")
    return parts


def run_spec(composer: Composer) -> StudySpec:
    """A single run, with all that is switched on."""
    sweep = _sweep_spec(composer, composer.shared)
    return replace(sweep.spec, parts=tuple(part for (part,) in sweep.alternatives if part))


def shared_spec(composer: Composer) -> StudySpec:
    """What all the trials of another sweeper share."""
    return _spec(composer, composer.compose(composer.fixed), composer.fixed, [])


def sweep_specs(composer: Composer) -> list[SweepSpec]:
    check_runs(math.prod(len(word.values) or 1 for word in composer.words))
    seeds = [int(seed) if seed.isdecimal() else seed for word in composer.words_for("seed") for seed in word.values]
    setups = combinations([word for word in composer.shared if word.key != "seed"])
    return [_sweep_spec(composer, shared, seeds) for shared in setups]


def _sweep_spec(composer: Composer, shared: Sequence[Override], seeds: Sequence = ()) -> SweepSpec:
    config = composer.compose(shared)
    by_group = {}
    for group in composer.groups:
        words = _words_for(composer, config, group)
        if group in _known_groups(composer, composer.call.listed) and all(word.key != group for word in words):
            words = [_usual(composer, resolve(config, ["task"])["task"], group), *words]
        if words or config.get(group):
            by_group[group] = words
    alternatives = list(map(tuple, _all_alternatives(composer, shared, by_group)))
    spec = _spec(composer, config, shared, [])
    return SweepSpec(spec, (*alternatives, *((part,) for part in _objects(composer))), tuple(seeds) or (spec.seed,))


def _spec(composer: Composer, config: DictConfig, shared: Sequence[Override], parts: Sequence[PartSpec]) -> StudySpec:
    """`config` is composed from `shared` alone."""
    composer.refuse_unread(config, [*KEYS, *TUNE_KEYS * composer.is_tune])
    settings = resolve(config, KEYS)
    task = mapping("task", settings["task"])
    settings["task"] = {
        key: value for key, value in task.items() if key not in ("candidates", "usual", "preset", "tune_model")
    }
    for key in ("data", "task", "design"):
        if composer.names_own_code(key):
            settings[key] = _without_inherited(composer, key, settings[key])
    settings |= brought_by_model(
        settings, [word.key for word in shared if not is_auto_epochs(word)], config.hydra.runtime.choices.get("task")
    )
    recordings = own_recordings(settings)
    settings["conditions"] = recordings.conditions
    longer = mapping("longer", settings["longer"], ["arms", "multiple"])
    require(isinstance(settings["base"], str | None), "base", "the path of a recipe", settings["base"])
    require(not isinstance(settings["name"], dict | list), "name", "text", settings["name"])
    return StudySpec(
        setup=_with_base(SetupSpec.from_config(settings | {"base": ()}), composer.call.base, settings["base"]),
        parts=tuple(parts),
        task_name=config.hydra.runtime.choices.get("task") or "",
        name=None if settings["name"] is None else str(settings["name"]),
        **{key: settings[key] for key in ("seed", "metric", *REPORT_KEYS, "seeds", "max_runs", "dry_run")},
        folds=1 if composer.is_tune and settings["folds"] == "auto" else settings["folds"],  # until the data is read
        target="clean" if composer.is_tune else settings["target"],  # a tune has weights instead
        design=Component.from_config("design", settings["design"]),
        longer_arms=names("longer.arms", longer.get("arms")),
        longer_multiple=longer.get("multiple", 3),
        base_file=settings["base"],
        launcher=LauncherSpec(config),
        commands=_command_lines(composer, config, shared),
        notes=(*recordings.notes, *script.unread_notes(shared)),
    )


def _without_inherited(composer: Composer, key: str, node: Config) -> Config:
    """A class of the user's takes the place of an option's, and of that option's arguments only those that it has."""
    component, typed = Component.from_config(key, node), {word.key for word in composer.words}
    kept = {name: at for name, at in component.arguments.items() if f"{key}.{name}" in typed or component.takes(name)}
    return replace(component, arguments=kept).to_config()


def _with_base(setup: SetupSpec, recipe: Compose | None, file: str | None) -> SetupSpec:
    """It is read now, so that later edits reach no arm. Its front end gives way to ours, from `features`."""
    if recipe is None:
        recipe = Compose.load(Path(file)) if file else Compose([])
    if recipe.p != 1:
        raise InputError(
            f"{file or 'base'} has p={recipe.p} for the whole recipe, but a base is always on: give its parts a p"
        )
    if not file:
        check_rebuilds(recipe)
    # We know the shape of our own features only: not of an encoder's output, nor of those of a user's trainer.
    is_ours = setup.trainer is None and setup.train.masks_on == "features"
    masks = recipe.features_for(setup.features.bins, setup.features.hop_ms) if is_ours else recipe.features
    steps = [*recipe.waveform.transforms, *masks.transforms]
    return replace(setup, base=tuple(config_of(step) for step in steps if not isinstance(step, Standardize)))


def _with_own_recordings(config: DictConfig) -> frozenset[str]:
    """The groups that `noises=` and `rooms=` switch on."""
    given = resolve(config, SETTINGS)
    return frozenset(group for group, use in USES.items() if given[use.setting] is not None)


def _words_for(composer: Composer, config: DictConfig, group: str) -> list[Override]:
    words = composer.words_for(group)
    if group not in USES or group not in _with_own_recordings(config):
        return words
    if any(word.key == f"{group}.source" for word in words):
        raise InputError(f"{USES[group].setting} sets {group}.source: give one or the other")
    return words if any(word.key == group for word in words) else [parse(f"{group}=recordings"), *words]


def _all_alternatives(
    composer: Composer, shared: Sequence[Override], by_group: Mapping[str, Sequence[Override]]
) -> Iterator[list[PartSpec | None]]:
    """Composing is slow, so groups without a choice share one config, unless one might refer to another."""
    may_refer = composer.call.config_dir or any("${" in word.typed for word in composer.words)
    plain = [group for group, words in by_group.items() if not (may_refer or any(word.is_sweep for word in words))]
    together = composer.compose([*shared, *(word for group in plain for word in by_group[group])]) if plain else None
    for group, words in by_group.items():
        yield _alternatives(composer, shared, group, words, together if group in plain else None)


def _alternatives(
    composer: Composer, shared: Sequence[Override], group: str, words: Sequence[Override], composed: DictConfig | None
) -> list[PartSpec | None]:
    """A part for each choice among a group's words, or None where the group is off."""
    picks = combinations(words)
    off = [any(word.key == group and word.values == ("none",) for word in pick) for pick in picks]
    # `noise=none,white noise.p=0.5` means the p for white alone. With none alone, it is a mistake to report.
    parts: list[PartSpec | None] = [None] if any(off) and not all(off) else []
    for pick, is_off in zip(picks, off, strict=True):
        if not is_off or all(off):
            config = composer.compose([*shared, *pick]) if composed is None else composed
            option, own = config.hydra.runtime.choices.get(group, "custom"), {}
            if option == "recordings" and group in _with_own_recordings(config):
                own = {"source": own_recordings(resolve(config, [*SETTINGS, "conditions", "trainer"])).sources[group]}
                config[group].source = None
            node = resolve(config, [group])[group]
            typed = tuple(word.typed for word in pick)
            parts.append(PartSpec(group, option, mapping(group, node) | own, typed) if node else None)
    return parts


def _objects(composer: Composer) -> list[PartSpec]:
    return [_part_of(transform) for transform in composer.call.transforms]


def _part_of(transform: Transform) -> PartSpec:
    name = transform.name
    if name in (*SETUP_KEYS, "seed", "fold", "folds", "arm", "baseline") or any(mark in name for mark in "+:"):
        raise InputError(f"a candidate cannot be named {name}: give {type(transform).__name__} another, with name=...")
    check_rebuilds(transform)
    return PartSpec(name, "custom", config_of(transform), ())


def _known_groups(composer: Composer, listed: Sequence[str]) -> Sequence[str]:
    for group in listed:
        if group not in composer.groups:
            raise InputError(f"candidates: there is no augmentation {group}; {nearest(group, composer.groups)}")
    return listed


def _options(task: object, key: str) -> Config:
    return mapping(f"task.{key}", mapping("task", task).get(key) or {})


def _usual(composer: Composer, task: object, group: str) -> Override:
    option = (_options(task, "usual") | _options(task, "candidates")).get(group)
    return parse(f"{group}={option or composer.first_option(group)}")


def _command_lines(composer: Composer, config: DictConfig, shared: Sequence[Override]) -> CommandLines:
    call = composer.call
    flags = ["--config-dir", str(call.config_dir)] if call.config_dir else []
    not_setup = (*STUDY_KEYS, *REPORT_KEYS, "name", "seed", "hydra")
    of_study = {*STUDY_KEYS, *REPORT_KEYS, *composer.groups, *(["name", "hydra"] if call.command == "study" else [])}
    of_study -= {"design", "seeds", "longer"}
    command = "train -m" if call.command == "train" and call.multirun else call.command
    whole = f"ablate {command} {command_line([*flags, *(word.typed for word in composer.words)])}".strip()
    setup = command_line([*flags, *(word.typed for word in shared if word.root not in not_setup)])
    return CommandLines(
        whole=call.python or whole,
        setup_words=None if call.python or composer.is_tune else setup,
        study_words=command_line(word.typed for word in composer.words if word.root in of_study),
        preset=frozenset(group for group in composer.groups if config.get(group)),
        implied=_with_own_recordings(config),
    )
