"""The augmentations that a condition brings with it: `site=`, `conditions=telephone` and `other_microphone`."""

from collections.abc import Mapping
from dataclasses import replace

from ablate.config.components import Config, require
from ablate.config.spec import PartSpec
from ablate.data.checks import user_path

SITE = "site"  # the setting, its condition, that condition's key, and the option of each of its groups
SITE_GROUPS = ("bandlimit", "noise", "gain", "clip")
MEASURED = "measured"  # in such an option, a value that the site gives
READY_OPTIONS = {
    "telephone": {"bandlimit": "telephone", "codec": "telephone"},
    "other_microphone": {"equalizer": "strong", "gain": "mild"},
}


def with_site_condition(conditions: object, folder: object) -> object:
    if folder is None:
        return conditions
    require(isinstance(folder, str | int) and str(folder).strip(), SITE, "one folder or file of recordings", folder)
    user_path(SITE, folder)
    conditions = {} if conditions is None else conditions
    if not isinstance(conditions, dict) or not isinstance(given := conditions.get(SITE) or {}, dict):
        return conditions  # for the setup to refuse
    return conditions | {SITE: given | {SITE: str(folder)}}


def ready_options(conditions: object) -> dict[str, str]:
    """Returns the option of each group that the ready-made ones among these conditions call for."""
    specs = conditions.values() if isinstance(conditions, dict) else ()
    recipes = [str(spec.get("recipe")) for spec in specs if isinstance(spec, dict)]
    return {group: option for name in recipes for group, option in READY_OPTIONS.get(name, {}).items()}


def as_measured(part: PartSpec, measured: Mapping[str, Config]) -> PartSpec | None:
    """Returns the part with the site's values in it or, where the site does not call for it, its stand-in."""
    if part.option != SITE or part.group not in SITE_GROUPS:
        return part
    if part.group not in measured:
        return part.stand_in
    found = {key: value for key, value in measured[part.group].items() if part.config.get(key) == MEASURED}
    return replace(part, config=part.config | found, stand_in=None)
