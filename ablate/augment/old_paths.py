"""The modules' paths from before there were subfolders. Users' imports, pickles and `_target_`s still name them."""

import importlib
import sys

PACKAGE = "ablate.augment"
# By the subfolder that a module lies in now. A new module needs no entry.
MOVED = {
    "core": ["batch", "config", "parameters", "randomness", "rows", "transform"],
    "signal": ["background", "cache", "clips", "resample", "rooms", "sources", "wsola"],
    "waveform": ["gain", "mixing", "noise", "pitch", "reverb", "shift", "speed", "tempo"],
    "features": ["specaugment"],
    "adapters": ["kaldi", "paddlespeech.configs", "paddlespeech.translators"],
    "pipelines": ["changes", "compose", "recipes"],
}


def register() -> None:
    """Make each old path a second name of the same module, for `import` and as an attribute of its parent."""
    for folder, names in MOVED.items():
        for name in names:
            module = sys.modules[f"{PACKAGE}.{name}"] = importlib.import_module(f"{PACKAGE}.{folder}.{name}")
            parent, _, attribute = f"{PACKAGE}.{name}".rpartition(".")
            setattr(importlib.import_module(parent), attribute, module)
