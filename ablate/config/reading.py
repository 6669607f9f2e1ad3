"""From a call's composed configs to its spec."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from omegaconf import DictConfig

from ablate import augment
from ablate.config import script
from ablate.config.components import Component, Config, mapping, names, require
from ablate.config.composer import PROBE_KEYS, REPORT_KEYS, STUDY_KEYS, TUNE_KEYS, Composer, is_auto_epochs, resolve
from ablate.config.goal import Goal, target_of, weights_of
from ablate.config.launchers import LauncherSpec
from ablate.config.matched import SITE, ready_options
from ablate.config.overrides import Override, check_runs, combinations, command_line
from ablate.config.parts import candidate_parts, implied_options, part_of, swept_parts, with_own_recordings
from ablate.config.pretrained import brought_by_model, shipped_training
from ablate.config.recordings import SETTINGS, USES, own_recordings, speech_warnings
from ablate.config.spec import SETUP_KEYS, CommandLines, EpochsFrom, PartSpec, SetupSpec, Spec, SweepSpec
from ablate.config.transforms import build_transform, check_rebuilds, config_of
from ablate.config.tuning import Budget, TuningSpec, strengths_of
from ablate.data.loading.unsplit import Scored
from ablate.documents import YAML_ENDINGS
from ablate.errors import InputError

KEYS = (*SETUP_KEYS, *STUDY_KEYS, *REPORT_KEYS, *SETTINGS, "name", "seed", "metric", "target")
PROBED_GROUPS = (
    *("noise", "reverb", "speed", "tempo", "pitch", "shift"),
    *("gain", "equalizer", "bandlimit", "codec", "clip", "packetloss"),
)
OF_OUR_MODEL = ("model", "train", "features")


def study_spec(composer: Composer) -> Spec:
    config = composer.compose(composer.fixed)
    parts, are_usual = candidate_parts(composer, config)
    return _spec(composer, config, composer.fixed, parts, are_usual)


def tune_spec(composer: Composer) -> Spec:
    """For `confirm`, it has no candidates."""
    config, call = composer.compose(composer.fixed), composer.call
    settings = resolve(config, [*TUNE_KEYS, "task"])
    preset = settings["preset"] or _preset_of(settings["task"])
    is_file = str(preset).endswith(YAML_ENDINGS)
    strengths = {} if is_file else strengths_of(preset)
    parts, are_usual = candidate_parts(composer, config, strengths) if call.command == "tune" else ([], False)
    spec = replace(_spec(composer, config, composer.fixed, parts, are_usual), preset=strengths)
    if is_file and call.command == "tune":
        spec = _starting_from(preset, spec, composer, config)
    inherited = {*SETUP_KEYS, *SETTINGS, *composer.options, "seed", "seeds", "metric", "target", "guard", "level"}
    inherited -= {*composer.groups, "base"}
    tuning = TuningSpec(
        budget=Budget.of(settings["budget"]),
        preset=preset,
        overrides=tuple(each.typed for each in composer.shared if each.root in inherited or _is_own_key(each)),
        config_dir=str(call.config_dir) if call.config_dir else None,
    )
    return replace(spec, tuning=tuning)


def probe_spec(composer: Composer) -> Spec:
    config, typed = composer.compose(composer.fixed), {override.key for override in composer.overrides}
    settings = resolve(config, [*PROBE_KEYS, "base"])
    parts, are_usual = candidate_parts(composer, config, PROBED_GROUPS, of_task=False)
    spec = _spec(composer, config, composer.fixed, parts, are_usual)
    setup, scored = spec.setup, Scored(**{key: settings[key] for key in PROBE_KEYS if key != "predictor"})
    if setup.trainer:
        raise InputError("a probe trains no model of yours: give the trained one, as predictor._target_=...")
    if not setup.predictor and (scored.split or not scored.labels):
        raise InputError("split and labels choose the clips for a predictor: the reference model needs its own splits")
    unread = [key for key in sorted(typed - {"train.batch_size"}) if key.partition(".")[0] in OF_OUR_MODEL]
    if setup.predictor and (unread or setup.base):
        raise InputError(f"{(unread or ['base'])[0]} has no effect on a predictor: leave it out")
    return replace(spec, setup=replace(setup, scored=scored))


def _preset_of(task: object) -> str:
    return mapping("task", task).get("preset") or "keywords"


def _starting_from(file: str, spec: Spec, composer: Composer, config: DictConfig) -> Spec:
    """Return the spec with a recipe as its default. A part that is named after a config group takes its place."""
    steps = map(build_transform, _with_base(spec.setup, None, file).base)
    own = {step.name: part_of(step) for step in steps if not all(leaf.preprocessing for leaf in step.leaves())}
    if not own:
        raise InputError(f"preset={file} holds no augmentation: leave it out")
    for group in own:
        if composer.overrides_for(group) or group in with_own_recordings(config):
            raise InputError(f"preset={file} sets {group}, and so does this command: edit the file, or leave one out")
    parts = (*(part for part in spec.parts if part.group not in own), *own.values())
    matched = tuple(group for group in spec.matched if group not in own)
    return replace(spec, parts=parts, preset=dict.fromkeys(own, 1), matched=matched)


def _epochs_from(composer: Composer, config: DictConfig, setup: SetupSpec) -> EpochsFrom:
    typed, command = [each for each in composer.overrides if each.key == "train.epochs"], composer.call.command
    if any(map(is_auto_epochs, typed)):
        if setup.trainer:
            raise InputError("train.epochs=auto cannot lengthen your own trainer: leave it out")
        return "pilot" if command in ("study", "tune", "confirm") else "data"
    is_set_in_file = config.train.get("epochs") != shipped_training(config.hydra.runtime.choices.get("task"))["epochs"]
    if typed or is_set_in_file or setup.trainer or setup.predictor:
        return "user"
    return "pilot" if command in ("study", "tune") else "data"


def _is_own_key(override: Override) -> bool:
    return override.root not in (*KEYS, *TUNE_KEYS, "hydra")


def run_spec(composer: Composer) -> Spec:
    """A single run, with all that is switched on."""
    sweep = _sweep_spec(composer, composer.shared)
    return replace(sweep.spec, parts=tuple(part for (part,) in sweep.alternatives if part))


def shared_spec(composer: Composer) -> Spec:
    """What all the trials of another sweeper share."""
    return _spec(composer, composer.compose(composer.fixed), composer.fixed, [])


def sweep_specs(composer: Composer) -> list[SweepSpec]:
    check_runs(math.prod(len(override.values) or 1 for override in composer.overrides))
    seeds = [
        int(seed) if seed.isdecimal() else seed
        for override in composer.overrides_for("seed")
        for seed in override.values
    ]
    setups = combinations([override for override in composer.shared if override.key != "seed"])
    return [_sweep_spec(composer, shared, seeds) for shared in setups]


def _sweep_spec(composer: Composer, shared: Sequence[Override], seeds: Sequence = ()) -> SweepSpec:
    config = composer.compose(shared)
    alternatives, spec = swept_parts(composer, config, shared), _spec(composer, config, shared, [])
    return SweepSpec(spec, alternatives, tuple(seeds) or (spec.seed,))


def _spec(
    composer: Composer,
    config: DictConfig,
    shared: Sequence[Override],
    parts: Sequence[PartSpec],
    are_usual: bool = False,
) -> Spec:
    """`config` is composed from `shared` alone."""
    composer.refuse_unread(config, [*KEYS, *TUNE_KEYS * composer.is_tune, *PROBE_KEYS * composer.is_probe])
    settings = resolve(config, [*KEYS, "predictor"])
    task = mapping("task", settings["task"])
    settings["task"] = {key: value for key, value in task.items() if key not in ("candidates", "usual", "preset")}
    for key in ("data", "task", "design"):
        if composer.names_own_code(key):
            settings[key] = _without_inherited(composer, key, settings[key])
    settings |= brought_by_model(
        settings,
        [override.key for override in shared if not is_auto_epochs(override)],
        config.hydra.runtime.choices.get("task"),
    )
    recordings = own_recordings(settings)
    settings["conditions"] = recordings.conditions
    longer = mapping("longer", settings["longer"], ["arms", "multiple"])
    require(isinstance(settings["base"], str | None), "base", "the path of a recipe", settings["base"])
    require(not isinstance(settings["name"], dict | list), "name", "text", settings["name"])
    setup = _with_base(SetupSpec.from_config(settings | {"base": ()}), composer.call.base, settings["base"])
    goal = _goal(composer, config, setup)
    return Spec(
        setup=setup,
        goal=goal,
        parts=tuple(parts),
        task_name=config.hydra.runtime.choices.get("task") or "",
        name=None if settings["name"] is None else str(settings["name"]),
        **{key: settings[key] for key in ("seed", "seeds", "max_runs", "dry_run")},
        folds=1 if settings["folds"] == "auto" else settings["folds"],
        auto_folds=settings["folds"] == "auto" and composer.chooses_own_runs,
        groups=tuple(composer.groups),
        usual_candidates=are_usual,
        preset=strengths_of(_preset_of(task)) if composer.call.command in ("study", "probe") else {},  # needs torch
        epochs_from=_epochs_from(composer, config, setup),
        matched=tuple(ready_options(setup.conditions)) if are_usual else (),
        usual_conditions=_usual_conditions(settings, shared, goal),
        design=Component.from_config("design", settings["design"]),
        longer_arms=names("longer.arms", longer.get("arms")),
        longer_multiple=longer.get("multiple", 3),
        base_file=settings["base"],
        launcher=LauncherSpec(config),
        commands=_command_lines(composer, config, shared),
        notes=recordings.notes,
        warnings=(*script.unread_warnings(shared), *speech_warnings(settings["noises"])),
    )


def _goal(composer: Composer, config: DictConfig, setup: SetupSpec) -> Goal:
    settings = resolve(config, ["metric", "target", "guard", *REPORT_KEYS])
    target, guards = settings.pop("target"), settings.pop("guard")
    if setup.site and not setup.runs_script and not composer.overrides_for("target"):
        target = SITE
    if not composer.is_tune:
        return Goal(**settings, weights=target_of(target))
    guards = {
        name: loss for name, loss in mapping("guard", {} if guards is None else guards).items() if loss is not None
    }
    return Goal(**settings, weights=weights_of(target, ["clean", *setup.conditions]), guards=guards)


def _usual_conditions(settings: Config, shared: Sequence[Override], goal: Goal) -> tuple[str, ...]:
    """The built-in conditions that no setting speaks of."""
    asked = {*goal.named_conditions, *(each.key.split(".")[1] for each in shared if each.key.startswith("conditions."))}
    return tuple(use.condition for use in USES.values() if use.condition not in asked and not settings[use.setting])


def _without_inherited(composer: Composer, key: str, node: Config) -> Config:
    """A class of the user's takes the place of an option's, and of that option's arguments only those that it has."""
    component, typed = Component.from_config(key, node), {override.key for override in composer.overrides}
    kept = {name: at for name, at in component.arguments.items() if f"{key}.{name}" in typed or component.takes(name)}
    return replace(component, arguments=kept).to_config()


def _with_base(setup: SetupSpec, recipe: "augment.Compose | None", file: str | None) -> SetupSpec:
    """It is read now, so that later edits reach no arm. Its front end gives way to ours, from `features`."""
    if recipe is None:
        if not file:
            return setup
        recipe = augment.Compose.load(Path(file))
    if recipe.p != 1:
        raise InputError(
            f"{file or 'base'} has p={recipe.p} for the whole recipe, but here it is always on: give its parts a p"
        )
    if not file:
        check_rebuilds(recipe)
    # We know the shape of our own features only: not of an encoder's output, nor of those of a user's trainer.
    is_ours = setup.trainer is None and setup.train.masks_on == "features"
    masks = recipe.features_for(setup.features.bins, setup.features.hop_ms) if is_ours else recipe.features
    steps = [*recipe.waveform.transforms, *masks.transforms]
    return replace(setup, base=tuple(config_of(step) for step in steps if not isinstance(step, augment.Standardize)))


def _command_lines(composer: Composer, config: DictConfig, shared: Sequence[Override]) -> CommandLines:
    call = composer.call
    flags = ["--config-dir", str(call.config_dir)] if call.config_dir else []
    not_setup = (*STUDY_KEYS, *REPORT_KEYS, "name", "seed", "hydra")
    of_study = {*STUDY_KEYS, *REPORT_KEYS, *composer.groups, *(["name", "hydra"] if call.command == "study" else [])}
    of_study -= {"design", "seeds", "longer"}
    command = "train -m" if call.command == "train" and call.multirun else call.command
    whole = f"ablate {command} {command_line([*flags, *(override.typed for override in composer.overrides)])}".strip()
    setup = command_line([*flags, *(override.typed for override in shared if override.root not in not_setup)])
    return CommandLines(
        whole=call.python or whole,
        setup_overrides=None if call.python or composer.is_tune else setup,
        follow_up=command_line(override.typed for override in composer.overrides if override.root in of_study),
        preset=frozenset(group for group in composer.groups if config.get(group)),
        implied=frozenset(implied_options(config)),
    )
