"""The augmentations of an arm, and the names that tell arms apart."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Part:
    """One config group at one option, with its overrides."""

    group: str
    option: str
    config: dict[str, Any]
    fingerprint: str
    words: list[str]  # what to type for it


def name_parts(parts: Iterable[Part]) -> dict[str, Part]:
    """Distinct parts by name: the group and, where it has alternatives, what differs."""
    distinct = list({part.fingerprint: part for part in parts}.values())
    named: dict[str, Part] = {}
    for part in distinct:
        rivals = [other for other in distinct if other.group == part.group]
        options = {rival.option for rival in rivals}
        settings = {key: part.config[key] for key in differing(r.config for r in rivals if r.option == part.option)}
        label = ",".join(filter(None, [part.option if len(options) > 1 else "", describe(settings)]))
        name = f"{part.group}:{label}" if label else part.group
        # Equal settings can still differ, in the content of their files or code.
        named[f"{part.group}:{label}@{part.fingerprint[:6]}" if name in named else name] = part
    return named


def name_arm(parts: Iterable[Part], named: Mapping[str, Part]) -> str:
    held = {part.fingerprint for part in parts}
    return "+".join(sorted(name for name, part in named.items() if part.fingerprint in held)) or "baseline"


def parts_of(arm: str, named: Mapping[str, Part]) -> list[Part]:
    return [] if arm == "baseline" else [named[name] for name in arm.split("+")]


def differing(configs: Iterable[Mapping[str, Any]]) -> list[str]:
    """The keys that all of these configs have, but not with one value."""
    first, *others = configs
    shared = [key for key in first if all(key in other for other in others)]
    return [key for key in shared if any(other[key] != first[key] for other in others)]


def describe(settings: Mapping[str, Any]) -> str:
    values = {key: json.dumps(value, separators=(",", ":"), ensure_ascii=False) for key, value in settings.items()}
    return ",".join(f"{key}={value}" for key, value in values.items()).replace('"', "").replace("+", "_")
