"""What is worth a warning about a chain of transforms, judged on a few clips."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ablate.augment import Batch, Compose
from ablate.augment.pipelines.changes import augments, changed_shares

SCATTER_DB = 6  # how much wider than the clips' own spread of levels is too wide


def levels(batch: Batch) -> dict[str, np.ndarray]:
    """Each clip's RMS and peak in dB of full scale, with silence at -100."""
    amplitudes = {"RMS": batch.rms().flatten(), "Peak": batch.data.abs().flatten(1).amax(1)}
    return {name: 20 * np.log10(values.clamp_min(1e-5).numpy()) for name, values in amplitudes.items()}


def masked_shares(features: Batch) -> np.ndarray:
    """The share of each clip's cells that lie in a flat frame or a flat bin, whichever transform flattened them."""
    shares = []
    for row, frames in enumerate(features.sizes):
        valid = features.unpadded(row)
        flat_frames, flat_bins = ((valid.amax(axis) == valid.amin(axis)).float().mean().item() for axis in (-1, -2))
        shares.append(1 - (1 - flat_frames) * (1 - flat_bins) if frames > 1 else 0)
    return np.array(shares)


def warnings(transforms: Compose, before: Batch, after: Batch, plain: Batch, features: Batch) -> Iterator[str]:
    """`before` and `after` are the audio; `plain` and `features` are the model's input for each."""
    count, old, new = len(before), levels(before), levels(after)
    if clipped := int((new["Peak"] > np.maximum(old["Peak"], 0) + 0.01).sum()):
        yield f"{clipped} of {count} clips go past full scale and would clip in a file: lower the gain, or normalise."
    audible = old["RMS"] > -100
    old_spread, new_spread = (np.ptp(level["RMS"][audible]) if audible.any() else 0 for level in (old, new))
    if new_spread > old_spread + SCATTER_DB:
        yield f"Levels are scattered: RMS spans {new_spread:.0f} dB, against {old_spread:.0f} dB before."
    if masked := int(((masked_shares(features) > 0.5) & (masked_shares(plain) <= 0.5)).sum()):
        yield f"{masked} of {count} clips are more than half masked: use narrower or fewer masks."

    steps = [step for step in transforms.transforms if augments(step)]
    for step, (name, share) in zip(steps, changed_shares(transforms, [before]).items(), strict=True):
        if not share:
            yield f"{name} changed nothing that the model sees in these clips."
        for parameter in _collapsed(step.to_config(), features.draws.get(name, {})):
            yield f"The range of {name}.{parameter} has collapsed to one value."


def _collapsed(config: Mapping[str, Any], draws: Mapping[str, np.ndarray]) -> Iterator[str]:
    for parameter, value in config.items():
        if isinstance(value, list) and len(value) == 2 and isinstance(value[0], int | float):
            drawn = draws[parameter][draws["applied"]] if parameter in draws else np.array([])
            if value[0] == value[1] or (len(drawn) > 3 and np.ptp(drawn) == 0):
                yield parameter
