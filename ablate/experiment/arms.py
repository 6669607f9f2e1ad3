"""The augmentations of an arm, and the names that tell arms apart."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ablate.analysis import arm_of
from ablate.records import PartRecord


@dataclass(frozen=True)
class Arm:
    """A set of augmentations. Its parts decide what is trained; its name is for people."""

    name: str
    parts: tuple[PartRecord, ...]


class Candidates:
    """Distinct parts, each named by its group and, where the group has alternatives, by what differs."""

    def __init__(self, parts: Iterable[PartRecord]) -> None:
        distinct = list({part["fingerprint"]: part for part in parts}.values())
        self.by_name: dict[str, PartRecord] = {}
        for part in distinct:
            group, label = part["group"], _label(part, [other for other in distinct if other["group"] == part["group"]])
            name = f"{group}:{label}" if label else group
            # Equal settings can still differ, in the content of their files or code.
            self.by_name[f"{group}:{label}@{part['fingerprint'][:6]}" if name in self.by_name else name] = part

    def arm_with(self, parts: Iterable[PartRecord]) -> Arm:
        parts = tuple(parts)
        held = {part["fingerprint"] for part in parts}
        return Arm(arm_of(name for name, part in self.by_name.items() if part["fingerprint"] in held), parts)


def labels_of(configs: Mapping[str, Mapping[str, Any]]) -> dict[str, str]:
    """For each of these flat configs of a setup, what tells it from the others: `train.epochs=3`."""
    if len(configs) < 2:
        return dict.fromkeys(configs, "")
    keys = _differing(configs.values())
    labels = {setup: _describe(config, keys).replace("/", "_")[:100] for setup, config in configs.items()}
    return {setup: label if list(labels.values()).count(label) == 1 else setup[:6] for setup, label in labels.items()}


def _label(part: PartRecord, rivals: list[PartRecord]) -> str:
    option = part["option"] if len({rival["option"] for rival in rivals}) > 1 else ""
    keys = _differing(rival["config"] for rival in rivals if rival["option"] == part["option"])
    return ",".join(filter(None, [option, _describe(part["config"], keys)]))


def _differing(configs: Iterable[Mapping[str, Any]]) -> list[str]:
    """The keys that all of these configs have, but not with one value."""
    first, *others = configs
    shared = [key for key in first if all(key in other for other in others)]
    return [key for key in shared if any(other[key] != first[key] for other in others)]


def _describe(config: Mapping[str, Any], keys: Iterable[str]) -> str:
    values = {key: json.dumps(config[key], separators=(",", ":"), ensure_ascii=False) for key in keys}
    return ",".join(f"{key}={value}" for key, value in values.items()).replace('"', "").replace("+", "_")
