"""The augmentations that a call asks for: which groups are on, and the alternatives of each."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from omegaconf import DictConfig

from ablate import augment
from ablate.config import script
from ablate.config.components import Config, mapping, names
from ablate.config.composer import Composer, resolve
from ablate.config.matched import SITE, SITE_GROUPS, ready_options
from ablate.config.overrides import Override, combinations, parse
from ablate.config.recordings import SETTINGS, USES, own_recordings
from ablate.config.spec import SETUP_KEYS, PartSpec
from ablate.config.transforms import check_rebuilds, config_of
from ablate.errors import InputError, nearest

MOST_ALTERNATIVES = 1000  # of one group in a study


def candidate_parts(
    composer: Composer, config: DictConfig, also: Iterable[str] = (), *, of_task: bool = True
) -> tuple[list[PartSpec], bool]:
    """The groups that are switched on or listed, or else the task's usual ones and `also`; and whether the latter."""
    settings = resolve(config, ["candidates", "task", "data", "conditions"])
    chosen = {override.key: override for override in composer.overrides if override.key in composer.groups}
    on = [group for group in composer.groups if group not in chosen and config.get(group)]
    on += [group for group, override in chosen.items() if set(override.values) - {"none"}]
    wanted = {*on, *_known_groups(composer, names("candidates", settings["candidates"]))}
    ready = ready_options(settings["conditions"])
    if by_default := not wanted and not composer.call.transforms:
        usual_groups = list(_options(settings["task"], "candidates")) if of_task else []
        wanted = {*_known_groups(composer, usual_groups), *also, *ready}

    def usual(group: str) -> Override:
        return parse(f"{group}={ready[group]}") if group in ready else _usual(composer, settings["task"], group)

    by_group = {}
    for group in composer.groups:
        overrides = _overrides_for(composer, config, group)
        if group in wanted and group not in on and all(override.key != group for override in overrides):
            overrides = [usual(group), *overrides]
        if math.prod(len(override.values) for override in overrides) > MOST_ALTERNATIVES:
            raise InputError(f"{group} has more than {MOST_ALTERNATIVES:,} alternatives: try fewer")
        if overrides or group in wanted:
            by_group[group] = overrides
    parts = [part for each in _all_alternatives(composer, composer.shared, by_group) for part in each if part]
    replaced = [part.group for part in parts if part.option == SITE and part.group in wanted - {*on}]
    instead = {group: [usual(group), *composer.overrides_for(group)] for group in replaced}
    stand_ins = dict(zip(instead, _all_alternatives(composer, composer.shared, instead), strict=True))
    parts = [replace(part, stand_in=stand_ins.get(part.group, [None])[0]) for part in parts]
    if by_default and mapping("data", settings["data"]).get("_target_") == script.NO_DATA:
        parts = [
            part
            for part in parts
            if part.option == SITE or script.suits_any_script(part.config) or composer.overrides_for(part.group)
        ]
    parts += _objects(composer)
    if not parts:
        raise InputError("every augmentation is off, so there is nothing to study")
    return parts, by_default


def swept_parts(
    composer: Composer, config: DictConfig, shared: Sequence[Override]
) -> tuple[tuple[PartSpec | None, ...], ...]:
    """Return the alternatives of each group that a run or a sweep switches on."""
    listed, by_group = _known_groups(composer, composer.call.listed), {}
    for group in composer.groups:
        overrides = _overrides_for(composer, config, group)
        if group in listed and all(override.key != group for override in overrides):
            overrides = [_usual(composer, resolve(config, ["task"])["task"], group), *overrides]
        if overrides or config.get(group):
            by_group[group] = overrides
    objects = [(part,) for part in _objects(composer)]
    return (*map(tuple, _all_alternatives(composer, shared, by_group)), *objects)


def part_of(transform: "augment.Transform") -> PartSpec:
    name = transform.name
    if name in (*SETUP_KEYS, "seed", "fold", "folds", "arm", "baseline") or any(mark in name for mark in "+:"):
        raise InputError(f"a candidate cannot be named {name}: give {type(transform).__name__} another, with name=...")
    check_rebuilds(transform)
    return PartSpec(name, "custom", config_of(transform), ())


def with_own_recordings(config: DictConfig) -> frozenset[str]:
    """The groups that `noises=` and `rooms=` switch on."""
    given = resolve(config, SETTINGS)
    return frozenset(group for group, use in USES.items() if given[use.setting] is not None)


def implied_options(config: DictConfig) -> dict[str, str]:
    """By group, what `site=`, `noises=` and `rooms=` switch on."""
    of_site = dict.fromkeys(SITE_GROUPS, SITE) if resolve(config, [SITE])[SITE] is not None else {}
    return of_site | dict.fromkeys(with_own_recordings(config), "recordings")


def _overrides_for(composer: Composer, config: DictConfig, group: str) -> list[Override]:
    overrides = composer.overrides_for(group)
    option = implied_options(config).get(group) if group in (*USES, *SITE_GROUPS) else None
    if option == "recordings" and any(override.key == f"{group}.source" for override in overrides):
        raise InputError(f"{USES[group].setting} sets {group}.source: give one or the other")
    if option is None or any(override.key == group for override in overrides):
        return overrides
    return [parse(f"{group}={option}"), *overrides]


def _all_alternatives(
    composer: Composer, shared: Sequence[Override], by_group: Mapping[str, Sequence[Override]]
) -> Iterator[list[PartSpec | None]]:
    """Composing is slow, so groups without a choice share one config, unless one might refer to another."""
    may_refer = composer.call.config_dir or any("${" in override.typed for override in composer.overrides)
    plain = [
        group
        for group, overrides in by_group.items()
        if not (may_refer or any(override.is_sweep for override in overrides))
    ]
    together = (
        composer.compose([*shared, *(override for group in plain for override in by_group[group])]) if plain else None
    )
    for group, overrides in by_group.items():
        yield _alternatives(composer, shared, group, overrides, together if group in plain else None)


def _alternatives(
    composer: Composer,
    shared: Sequence[Override],
    group: str,
    overrides: Sequence[Override],
    composed: DictConfig | None,
) -> list[PartSpec | None]:
    """A part for each choice among a group's overrides, or None where the group is off."""
    picks = combinations(overrides)
    off = [any(override.key == group and override.values == ("none",) for override in pick) for pick in picks]
    # `noise=none,white noise.p=0.5` means the p for white alone. With none alone, it is a mistake to report.
    parts: list[PartSpec | None] = [None] if any(off) and not all(off) else []
    for pick, is_off in zip(picks, off, strict=True):
        if not is_off or all(off):
            config = composer.compose([*shared, *pick]) if composed is None else composed
            option, own = config.hydra.runtime.choices.get(group, "custom"), {}
            if option == "recordings" and group in with_own_recordings(config):
                own = {"source": own_recordings(resolve(config, [*SETTINGS, "conditions", "trainer"])).sources[group]}
                config[group].source = None
            if option == SITE and group in SITE_GROUPS and resolve(config, [SITE])[SITE] is None:
                raise InputError(f"{group}=site takes its values from recordings: add site=FOLDER")
            node = resolve(config, [group])[group]
            typed = tuple(override.typed for override in pick)
            parts.append(PartSpec(group, option, mapping(group, node) | own, typed) if node else None)
    return parts


def _objects(composer: Composer) -> list[PartSpec]:
    return [part_of(transform) for transform in composer.call.transforms]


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
