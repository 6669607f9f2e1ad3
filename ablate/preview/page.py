"""One self-contained page of clips before and after a chain of transforms."""

import base64
import io
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import soundfile
import torch
from matplotlib.image import imsave

from ablate.augment import Batch, Compose
from ablate.augment.pipelines.changes import augments
from ablate.data import Corpus
from ablate.files import write_atomically
from ablate.preview import checks, draws

CLIPS = 24
LONGEST_SECONDS = 30  # keeps the page under about 50 MB


def write_page(corpus: Corpus, transforms: Compose, path: Path) -> list[str]:
    """Write a page on which to hear and see training clips before and after the transforms. Returns its warnings.

    Args:
        corpus: gives the clips.
        transforms: a seeded chain that ends in features.
        path: of the HTML file.
    """
    split = corpus.splits["train"]
    chosen = np.random.default_rng(transforms.seed).permutation(len(split))[:CLIPS]
    before = _opening(split.batch(chosen))
    after, features = transforms.waveform(before), transforms(before)
    plain = transforms(before, train=False)
    warnings = list(checks.warnings(transforms, before, after, plain, features))

    colour_range = np.percentile(plain.data.masked_select(plain.valid()).numpy(), [1, 99.9])
    names = [split.clips[index].name for index in chosen]
    clips = []
    for row, name in enumerate(names):
        seconds = max(before.sizes[row], after.sizes[row]) / corpus.sample_rate
        changed = _differs(before, after, row) or _differs(plain, features, row)
        sides = {"Before": (before, plain), "After": (after, features)} if changed else {"Unchanged": (before, plain)}
        clips.append(
            {
                "name": name,
                "changed": changed,
                "sides": {title: _side(*side, row, seconds, colour_range, corpus) for title, side in sides.items()},
                "draws": draws.in_words(transforms, features, row, corpus.sample_rate, names),
            }
        )
    old, new = checks.levels(before), checks.levels(after)
    templates = jinja2.Environment(loader=jinja2.PackageLoader("ablate.preview", "."), autoescape=True)
    page = templates.get_template("page.html").render(
        corpus=corpus,
        transforms=[step for step in transforms.transforms if augments(step)],
        warnings=warnings,
        levels={measure: {"before": old[measure], "after": new[measure]} for measure in old},
        clips=clips,
        longest=LONGEST_SECONDS if split.lengths[chosen].max() > before.width else None,
    )
    write_atomically(path, page)
    return warnings


def _opening(batch: Batch) -> Batch:
    samples = int(LONGEST_SECONDS * batch.sample_rate)
    cut = batch.replace(data=batch.data[..., :samples], lengths=torch.clamp(batch.lengths, max=samples))
    return cut.move_events(lambda row, seconds: seconds)


def _differs(one: Batch, other: Batch, row: int) -> bool:
    first, second = (batch.unpadded(row) for batch in (one, other))
    return first.shape != second.shape or not torch.allclose(first, second, atol=1e-4)


def _side(
    audio: Batch, features: Batch, row: int, widest: float, colour_range: np.ndarray, corpus: Corpus
) -> dict[str, Any]:
    sound, picture = io.BytesIO(), io.BytesIO()
    samples = audio.unpadded(row).clamp(-1, 1).numpy().T
    soundfile.write(sound, samples, corpus.sample_rate, format="WAV", subtype="PCM_16")
    cells = features.unpadded(row).mT.flatten(0, -2).numpy()  # channels lie one above another
    imsave(picture, cells, vmin=colour_range[0], vmax=colour_range[1], cmap="magma", origin="lower", format="png")
    seconds = len(samples) / corpus.sample_rate
    return {
        "sound": base64.b64encode(sound.getvalue()).decode(),
        "picture": base64.b64encode(picture.getvalue()).decode(),
        "seconds": seconds,
        "width": seconds / widest,
        "label": corpus.splits["train"].kind.caption(features, row, corpus.classes),
        "events": features.events[row] if features.events else [],
    }
