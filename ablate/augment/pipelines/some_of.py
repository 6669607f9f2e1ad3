"""A few transforms out of several, for each example."""

from collections.abc import Iterable
from typing import Unpack

from ablate.augment.core import words
from ablate.augment.core.batch import Batch, Draws
from ablate.augment.core.parameters import Parameter, bounds, whole_parameter
from ablate.augment.core.randomness import Random
from ablate.augment.core.transform import Common, Invocation, Transform
from ablate.augment.pipelines.compose import Container
from ablate.errors import InputError


class SomeOf(Container):
    """`k` different transforms out of several, chosen for each example as in RandAugment (Cubuk et al. 2020).

    The chosen ones run in the order of the list, and each keeps its own `p`.

    Args:
        transforms: Augmentations, all for waveforms or all for features.
        k: How many are chosen: a number, a (least, most) range that includes both ends, or a Choice.
        **common: `p`, `seed` and `name`, as for every `Transform`.

    Example:
        >>> import torch
        >>> from ablate.augment import Batch, Gain, Noise, Reverb, SomeOf
        >>> draws = SomeOf([Reverb(), Noise(), Gain()], k=2)(Batch(torch.rand(4, 800), 8000)).draws
        >>> sum(draws[name]["applied"] for name in ("reverb", "noise", "gain")).tolist()
        [2, 2, 2, 2]
    """

    def __init__(self, transforms: Iterable[Transform], k: Parameter = 2, **common: Unpack[Common]) -> None:
        super().__init__(transforms, **common)
        self._require_alternatives()
        self.k = whole_parameter("k", k)
        if bounds(self.k)[1] > len(self.transforms):
            raise InputError(f"k can be {bounds(self.k)[1]}, but there are only {len(self.transforms)} transforms")

    def draw(self, batch: Batch, random: Random) -> Draws:
        k = random.count(self.k)
        ranks = random.seeds(len(self.transforms)).argsort(axis=1)  # a random permutation
        return {"applied": k > 0, "chosen": ranks < k[:, None]}

    def _apply_drawn(self, batch: Batch, draws: Draws, call: Invocation) -> Batch:
        for index, member in enumerate(self.transforms):
            batch = member._run(batch, self._for_members(call, draws["applied"] & draws["chosen"][:, index]))
        return batch

    def effect_in_words(self) -> str:
        options = (each.in_words().removesuffix(", on every clip") for each in self.transforms)
        return f"{words.amount(self.k)} of ({'; '.join(options)})"
