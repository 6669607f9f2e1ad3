"""Which augmentations a command asks for."""

from collections.abc import Sequence
from dataclasses import replace

from omegaconf import DictConfig

from ablate.cli import identity
from ablate.cli.arguments import nearest
from ablate.cli.arms import Part, name_parts
from ablate.cli.configs import Config, Request, resolve
from ablate.cli.setup import transform_of
from ablate.cli.words import Word, combinations, read


def switched_on(request: Request, config: DictConfig) -> list[Part]:
    """The parts that a composed config holds."""
    on = [group for group in request.groups if config.get(group)]
    return [_part(request, config, group, request.words_for(group)) for group in on]


def alternatives(request: Request, shared: Sequence[Word], group: str, words: Sequence[Word]) -> list[Part | None]:
    """A part for each choice among a group's words, or None where the group is off."""
    picks = combinations(words)
    off = [any(word.key == group and word.values == ("none",) for word in pick) for pick in picks]
    # `noise=none,white noise.p=0.5` means the p for white alone. With none alone, it is a mistake to report.
    parts: list[Part | None] = [None] if any(off) and not all(off) else []
    for pick, is_off in zip(picks, off, strict=True):
        if not is_off or all(off):
            config = request.compose([*shared, *pick])
            parts.append(_part(request, config, group, pick) if config.get(group) else None)
    return parts


def candidates(request: Request, config: DictConfig, settings: Config) -> dict[str, Part]:
    """The groups that are switched on or listed in `candidates`, or else the task's usual ones."""
    usual = {**settings["task"].get("usual", {}), **settings["task"]["candidates"]}
    chosen = {word.key: word for word in request.words if word.key in request.groups}
    on = [group for group in request.groups if group not in chosen and config.get(group)]
    on += [group for group, word in chosen.items() if set(word.values) - {"none"}]
    listed = settings["candidates"] or []
    listed = [listed] if isinstance(listed, str) else listed
    for group in listed:
        if group not in request.groups:
            raise ValueError(f"candidates: there is no augmentation {group}; {nearest(str(group), request.groups)}")
    wanted = {*on, *listed} or set(settings["task"]["candidates"])

    parts: list[Part] = []
    for group in request.groups:
        words = request.words_for(group)
        if group in wanted and group not in chosen and group not in on:
            words = [read(f"{group}={usual.get(group) or request.first_option(group)}"), *words]
        if words or group in wanted:
            parts += filter(None, alternatives(request, request.shared, group, words))
    if not parts:
        raise ValueError("every augmentation is off, so there is nothing to study")
    return name_parts(parts)


def _part(request: Request, config: DictConfig, group: str, words: Sequence[Word]) -> Part:
    node = resolve(config, leave_out=[str(key) for key in config if key != group])[group]
    part = Part(group, config.hydra.runtime.choices.get(group, "custom"), node, "", [word.typed for word in words])
    try:
        return replace(part, fingerprint=identity.of_transform(transform_of(part)))
    except (ValueError, TypeError, OSError) as error:
        raise ValueError(f"{group}: {error}") from error
