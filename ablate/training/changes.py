"""How often each augmentation really changes what the model is given."""

from collections import defaultdict
from collections.abc import Callable, Iterable

import numpy as np
import torch

from ablate.augment import Batch, Compose

NEGLIGIBLE = 0.01  # a difference whose RMS is below this share of the features' own


@torch.no_grad()
def changed_shares(
    transforms: Compose, probe: Iterable[Batch], model_input: Callable[[Compose, Batch], Batch] = Compose.__call__
) -> dict[str, float]:
    """For each augmentation, the share of the probe's examples whose features differ when it is taken out."""
    members = list(transforms.transforms)
    augmentations = [member for member in members if not all(leaf.preprocessing for leaf in member.leaves())]
    if not augmentations:
        return {}
    differs: dict[str, list[bool]] = defaultdict(list)
    for batch in probe:
        whole = model_input(transforms, batch)
        for augmentation in augmentations:
            rest = Compose([member for member in members if member is not augmentation], seed=transforms.seed)
            differs[augmentation.name].extend(_differs(whole, model_input(rest, batch)))
    return {name: float(np.mean(flags)) for name, flags in differs.items()}


def _differs(one: Batch, other: Batch) -> np.ndarray:
    frames = min(one.data.shape[1], other.data.shape[1])
    difference = (one.data[:, :frames] - other.data[:, :frames]).norm(dim=(1, 2))
    return (difference > NEGLIGIBLE * other.data.norm(dim=(1, 2))).cpu().numpy() | (one.sizes != other.sizes)
