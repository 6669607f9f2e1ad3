"""The config groups on disk: ours, and the user's from --config-dir."""

import re
from pathlib import Path

from ablate.errors import InputError, MissingFileError

_PACKAGE = Path(__file__).resolve().parent.parent
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"  # in a wheel, or a checkout
SETUP_GROUPS = ("data", "task", "model", "trainer", "design", "predictor")


def options(config_dir: Path | None = None) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for file in _files(config_dir):
        group = found.setdefault(file.parent.name, [])
        if file.stem in group:
            raise InputError(f"{file} has the name of a built-in option, so Hydra would ignore it: rename it")
        group.append(file.stem)
    return dict(sorted(found.items(), key=lambda item: (item[0] not in SETUP_GROUPS, item[0])))


def augmentations(config_dir: Path | None = None) -> list[str]:
    """Groups whose options build something, apart from those of the setup."""
    builds = (file for file in _files(config_dir) if re.search(rb"(?m)^(\xef\xbb\xbf)?_target_:", file.read_bytes()))
    return sorted({file.parent.name for file in builds} - set(SETUP_GROUPS))


def _files(config_dir: Path | None) -> list[Path]:
    if config_dir and not config_dir.is_dir():
        raise MissingFileError(f"--config-dir {config_dir} is not a folder")
    folders = [CONF, config_dir] if config_dir else [CONF]
    return [file for folder in folders for file in sorted(folder.glob("[!.]*/[!.]*.yaml"))]
