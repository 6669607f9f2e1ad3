"""The layouts by name, and which of them fit a source."""

from dataclasses import replace

from ablate.data.layouts import (
    audacity,
    audiofolder,
    audioset,
    kaldi,
    lhotse,
    librispeech,
    parquet,
    raven,
    speech_commands,
    subfolders,
    table,
)
from ablate.data.layouts.source import Source

# These are known by their own files. Any other file is a table, and any other folder has a subfolder for each class.
_MARKED = (kaldi, speech_commands, librispeech, audiofolder, parquet, lhotse, audioset, audacity, raven)
LAYOUTS = {module.__name__.rpartition(".")[2]: module for module in (subfolders, table, *_MARKED)}


def fitting_layouts(source: Source) -> list[str]:
    if kaldi.fits(source):  # recipes keep all sorts of other files beside theirs
        return ["kaldi"]
    return [name for name, module in LAYOUTS.items() if module in _MARKED and module.fits(source)]


def is_marked_at_the_top(source: Source, layout: str | None) -> bool:
    return any(layout in (None, name) for name in fitting_layouts(replace(source, depth=0)))
