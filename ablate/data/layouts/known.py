"""The layouts by name, and which of them fit a source."""

from dataclasses import replace

from ablate.data.layouts import (
    audacity,
    audiofolder,
    audioset,
    birdnet,
    kaldi,
    label_studio,
    lhotse,
    librispeech,
    parquet,
    raven,
    rttm,
    speech_commands,
    subfolders,
    table,
    textgrid,
)
from ablate.data.layouts.source import Source

# These are known by their own files. Any other file is a table, and any other folder has a subfolder for each class.
_MARKED = (
    *(kaldi, speech_commands, librispeech, audiofolder, parquet, lhotse, audioset, label_studio),
    *(audacity, raven, birdnet, textgrid, rttm),
)
ANNOTATIONS = {"audacity", "raven", "birdnet", "textgrid", "rttm"}
LAYOUTS = {module.__name__.rpartition(".")[2]: module for module in (subfolders, table, *_MARKED)}


def fitting_layouts(source: Source) -> list[str]:
    if kaldi.fits(source):  # recipes keep all sorts of other files beside theirs
        return ["kaldi"]
    fitting = [name for name, module in LAYOUTS.items() if module in _MARKED and module.fits(source)]
    # Listings say more than the annotations that often lie beside them, such as a forced alignment's TextGrids.
    listings = [name for name in fitting if name not in ("textgrid", "rttm")]
    if source.labels_in_names:
        return [name for name in listings if name not in ANNOTATIONS]
    return listings if set(listings) - ANNOTATIONS else fitting


def is_marked_at_the_top(source: Source, layout: str | None) -> bool:
    return any(layout in (None, name) for name in fitting_layouts(replace(source, depth=0)))
