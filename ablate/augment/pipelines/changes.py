"""How often each augmentation really changes what the model is given."""

import copy
from collections import defaultdict
from collections.abc import Callable, Iterable

import numpy as np
import torch

from ablate.augment.core.batch import Batch
from ablate.augment.core.config import unused_name
from ablate.augment.core.transform import Transform
from ablate.augment.pipelines.compose import Compose

NEGLIGIBLE = 0.02  # a difference whose RMS is below this share of the features' own


def augments(transform: Transform) -> bool:
    return not all(leaf.preprocessing for leaf in transform.leaves())


@torch.no_grad()
def changed_shares(
    transforms: Compose, probe: Iterable[Batch], model_input: Callable[[Compose, Batch], Batch] = Compose.__call__
) -> dict[str, float]:
    """For each augmentation, the share of the probe's examples whose features differ when it is switched off."""
    without: dict[str, Compose] = {}
    for member in transforms.transforms:
        if augments(member):
            # Switched off, not removed: a repeat such as `noise_2` keeps its name, and so its draws.
            off = copy.copy(member)
            off.p = 0
            rest = [off if other is member else other for other in transforms.transforms]
            without[unused_name(member.name, without)] = Compose(rest, seed=transforms.seed)
    differs: dict[str, list[bool]] = defaultdict(list)
    for batch in probe if without else ():
        whole = model_input(transforms, batch)
        for name, others in without.items():
            differs[name].extend(_differs(whole, model_input(others, batch)))
    return {name: float(np.mean(flags)) for name, flags in differs.items()}


def _differs(one: Batch, other: Batch) -> np.ndarray:
    frames = min(one.width, other.width)
    difference = (one.data[..., :frames, :] - other.data[..., :frames, :]).flatten(1).norm(dim=1)
    return (difference > NEGLIGIBLE * other.data.flatten(1).norm(dim=1)).cpu().numpy() | (one.sizes != other.sizes)
