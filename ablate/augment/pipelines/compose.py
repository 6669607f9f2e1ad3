"""Containers: transforms in a row, and one transform out of several."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self, Unpack

import numpy as np
from torch import nn

from ablate.augment.adapters.paddlespeech.configs import WrittenFor
from ablate.augment.core import words
from ablate.augment.core.batch import Batch, Draws
from ablate.augment.core.config import is_switched_off, rebuilt, refuse_unknown
from ablate.augment.core.parameters import brief, number, whole_number
from ablate.augment.core.randomness import Random
from ablate.augment.core.transform import CallOptions, Common, Invocation, Transform, from_config
from ablate.augment.features.preprocessing import SETTINGS, LogMel
from ablate.augment.pipelines import presets, recipes
from ablate.augment.signal.sources import Source, expanded
from ablate.documents import check_size
from ablate.errors import InputError, InputTypeError, MissingFileError
from ablate.files import write_atomically


class Container(Transform):
    """A container changes nothing itself: it hands its seed and a gate down to its members."""

    def __init__(self, transforms: Iterable[Transform], **common: Unpack[Common]) -> None:
        super().__init__(**common)
        members = [each for each in _listed("transforms", transforms) if not is_switched_off(each)]
        for member in members:
            if not isinstance(member, Transform):
                problem = f"transforms must be a list of Transform objects, but holds {brief(member)}"
                is_function = callable(member) and not isinstance(member, type | nn.Module)
                raise InputTypeError(f"{problem}: wrap it in Foreign(...)" if is_function else problem)
        self.transforms: Any = nn.ModuleList(members)
        if leaves := self.leaves():
            self.domain = leaves[0].domain
            self.stage = min(leaf.stage for leaf in leaves)
        axes = {each.time_axis for each in (self, *members)} - {None}
        if len(axes) > 1:
            raise InputError(f"{type(self).__name__} and its transforms share their input: give them one time_axis")
        self.time_axis = axes.pop() if axes else None

    def leaves(self) -> list[Transform]:
        return [leaf for member in self.transforms for leaf in member.leaves()]

    def source_files(self) -> list[Path]:
        return [path for member in self.transforms for path in member.source_files()]

    def at_strength(self, factor: float) -> Self:
        """A new container of scaled members. It keeps its own `p`, or the share of clips would be scaled twice."""
        return rebuilt(self, {"transforms": [member.at_strength(factor) for member in self.transforms]})

    def resized_arguments(self, bins: float, frames: float) -> dict[str, Any]:
        changes = [(member, member.resized_arguments(bins, frames)) for member in self.transforms]
        return {"transforms": [rebuilt(member, new) if new else member for member, new in changes]}

    def _require_alternatives(self) -> None:
        leaves = self.leaves()
        if not leaves or any(leaf.preprocessing or leaf.domain != self.domain for leaf in leaves):
            raise InputError(
                f"{type(self).__name__} needs augmentations, all for waveforms or all for features, "
                "and no preprocessing, in transforms"
            )

    def _for_members(self, call: Invocation, gate: np.ndarray | None) -> Invocation:
        seed = self.seed if call.seed is None else call.seed
        return call._replace(seed=seed, gate=gate, train=call.train and self.training)


class Compose(Container):
    """Transforms in a row: waveform transforms, then optionally LogMel and feature transforms.

    Args:
        transforms: The members, in the order in which they run.
        seed: Makes the draws repeatable. It overrides the members' seeds.
        tested_with: A recipe's `sample_rate`, `bins`, `window_ms` and `hop_ms`, by default those of its LogMel.
            Input that differs from them raises a warning.
        p: The probability that an example goes through the augmentations at all.
        name: Its key in `Batch.draws`, where it appears if `p` is below 1.
        time_axis: As for every `Transform`. By default, that of the members.

    Example:
        >>> import torch
        >>> from ablate.augment import Compose, Noise, Speed
        >>> Compose([Speed(factor=2), Noise(p=0.5)]).save("recipe.yaml")
        >>> Compose.load("recipe.yaml", seed=0)(torch.rand(8000), sample_rate=8000).shape
        torch.Size([4000])
    """

    _origin = WrittenFor()  # what a PaddleSpeech config implies and a recipe would state

    def __init__(
        self,
        transforms: Iterable[Transform],
        seed: int | None = None,
        *,
        tested_with: Mapping[str, float] | None = None,
        p: float = 1.0,
        name: str | None = None,
        time_axis: int | None = None,
    ) -> None:
        super().__init__(transforms, p=p, seed=seed, name=name, time_axis=time_axis)
        _check_order(self.leaves())
        self._log_mel = next((leaf.settings() for leaf in self.leaves() if isinstance(leaf, LogMel)), None)
        self.tested_with = self._log_mel if tested_with is None else _checked_settings(tested_with)

    @property
    def waveform(self) -> "Compose":
        """What comes before LogMel."""
        return self._part(0, self._front_end_span()[0])

    @property
    def front_end(self) -> "Compose":
        """LogMel, and the standardising that follows it."""
        return self._part(*self._front_end_span())

    @property
    def features(self) -> "Compose":
        """What comes after the front end."""
        return self._part(self._front_end_span()[1], None)

    def features_for(self, bins: int, hop_ms: float) -> "Compose":
        """`features`, resized for another front end: each mask hides the same share of the bins, or the same time.

        What the recipe does not record of its own features is left as it is.

        Example:
            >>> from ablate.augment import Compose, FreqMask, LogMel, TimeMask
            >>> recipe = Compose([LogMel(bins=80, hop_ms=10), FreqMask((0, 30)), TimeMask((0, 40))])
            >>> [mask.width for mask in recipe.features_for(bins=40, hop_ms=20).transforms]
            [(0, 15), (0, 20)]
        """
        new = {"bins": whole_number("bins", bins, 1), "hop_ms": number("hop_ms", hop_ms, 1)}
        old, part = new | dict(self._origin.features or self.tested_with or self._log_mel or {}), self.features
        ratios = new["bins"] / old["bins"], old["hop_ms"] / new["hop_ms"]
        if ratios == (1, 1):
            return part
        return rebuilt(part, part.resized_arguments(*ratios) | {"tested_with": new})

    @staticmethod
    def load(
        path: str | os.PathLike[str], *, sources: Mapping[str, Any] | None = None, seed: int | None = None
    ) -> "Compose":
        """Read a recipe or a PaddleSpeech config. `sources` gives transforms, by name, other files to draw from."""
        config, origin = recipes.read(expanded(path), sources or {})
        try:
            members = [from_config(member) for member in config.pop("transforms")]
            recipe = Compose(members, **config if seed is None else config | {"seed": seed})
        except (InputError, InputTypeError) as error:
            raise InputError(f"{path}: {error}") from error
        except MissingFileError as error:
            raise MissingFileError(f"{path}: {error} Edit the file, or load it with sources=.") from error
        recipe._origin = origin
        return recipe

    @staticmethod
    def preset(
        name: str, *, noises: Source | None = None, rooms: Source | None = None, seed: int | None = None
    ) -> "Compose":
        """A ready recipe for waveforms at any sample rate.

        Args:
            name: "speech" for sentences, "keywords" for single words, or "sounds" (also "events") for other audio.
            noises: Recordings of noise: a file, a folder, a glob pattern or a list. Without them it is synthetic.
            rooms: Measured impulse responses, given in the same way. Without them the rooms are synthetic.
            seed: Makes the draws repeatable.

        Example:
            >>> from ablate.augment import Compose
            >>> [each.name for each in Compose.preset("speech").transforms]
            ['tempo', 'reverb', 'noise']
        """
        return Compose(presets.members(name, noises, rooms), seed)

    def in_words(self) -> str:
        """The augmentations, in order and between semicolons. Preprocessing is left out."""
        augmentations = [each for each in self.transforms if not all(leaf.preprocessing for leaf in each.leaves())]
        text = "; ".join(each.in_words() for each in augmentations) or "no augmentation"
        return text if self.p == 1 else f"({text}), on {words.share_of_clips(self.p)}"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a recipe. A source given as a relative path is stored relative to the file."""
        path = expanded(path)
        write_atomically(path, self.to_yaml(path.parent))

    def to_yaml(self, folder: Path) -> str:
        """The text of the recipe, for a file in `folder`."""
        return recipes.to_yaml(self.to_config(), folder)

    def _run_on_input(self, x: Any, options: CallOptions) -> Any:
        if self._origin.has_encoder:  # it lies between the halves, so a call is for one of them
            is_bare_audio = options.sample_rate and getattr(x, "ndim", 1) < 3
            is_audio = x.domain == "waveform" if isinstance(x, Batch) else is_bare_audio
            return (self.waveform if is_audio else self.features)._run_on_input(x, options)
        # With no members there is no domain by which to read a bare array.
        return super()._run_on_input(x, options) if self.leaves() else x

    def _default_rate(self) -> float | None:
        if self.domain == "features":
            return 1000 / (self.tested_with or {}).get("hop_ms", 10)
        return next((leaf.sample_rate for leaf in self.leaves() if isinstance(leaf, LogMel)), None)

    def _run(self, batch: Batch, call: Invocation) -> Batch:
        if self.tested_with and not self._log_mel:  # LogMel gives its own warning
            _warn_of_mismatch(batch, self.tested_with)
        if self.p < 1 and (call.recorded is not None or (call.train and self.training)):
            return super()._run(batch, call)
        return self._chain(batch, self._for_members(call, call.gate))

    def _apply_drawn(self, batch: Batch, draws: Draws, call: Invocation) -> Batch:
        return self._chain(batch, self._for_members(call, draws["applied"]))

    def _chain(self, batch: Batch, call: Invocation) -> Batch:
        for member in self.transforms:
            batch = member._run(batch, call)
        return batch

    def _members(self) -> list[Transform]:
        """The members, with a nested Compose opened up where it holds the front end."""
        return [
            inner
            for member in self.transforms
            for inner in (member._members() if isinstance(member, Compose) and member._log_mel else [member])
        ]

    def _front_end_span(self) -> tuple[int, int]:
        members = self._members()
        ends_waveform = (i for i, each in enumerate(members) if isinstance(each, LogMel) or each.domain == "features")
        start = stop = next(ends_waveform, len(members))
        while stop < len(members) and members[stop].preprocessing:
            stop += 1
        return start, stop

    def _part(self, start: int, stop: int | None) -> "Compose":
        part = Compose(self._members()[start:stop], self.seed, tested_with=self.tested_with, p=self.p, name=self.name)
        if self.time_axis is not None and (part._log_mel or part.domain == "features"):
            part.time_axis = self.time_axis
        part.training, part._streams = self.training, self._streams
        return part


class OneOf(Container):
    """One of several transforms, chosen for each example. The chosen one keeps its own `p`.

    Args:
        transforms: Augmentations, all for waveforms or all for features.
        weights: How often each is chosen, relative to the others. By default, equally often.
        **common: `p`, `seed` and `name`, as for every `Transform`.

    Example:
        >>> import torch
        >>> from ablate.augment import Batch, Gain, Noise, OneOf
        >>> draws = OneOf([Gain(), Noise()], weights=[2, 1])(Batch(torch.rand(4, 800), 8000)).draws
        >>> (draws["gain"]["applied"] != draws["noise"]["applied"]).tolist()
        [True, True, True, True]
    """

    def __init__(
        self, transforms: Iterable[Transform], weights: Sequence[float] | None = None, **common: Unpack[Common]
    ) -> None:
        given = _listed("transforms", transforms)
        super().__init__(given, **common)
        self._require_alternatives()
        self.weights = None
        if weights is not None:
            self.weights = [number("a weight in weights", weight, 0) for weight in _listed("weights", weights)]
            if len(self.weights) == len(given):
                self.weights = [self.weights[at] for at, each in enumerate(given) if not is_switched_off(each)]
        if self.weights is not None and (len(self.weights) != len(self.transforms) or not any(self.weights)):
            raise InputError(f"weights must hold {len(self.transforms)} numbers, not all zero, but is {self.weights}")

    def draw(self, batch: Batch, random: Random) -> Draws:
        edges = np.cumsum(self.weights or [1] * len(self.transforms))
        return {"choice": np.searchsorted(edges / edges[-1], random.uniform(), side="right")}

    def _apply_drawn(self, batch: Batch, draws: Draws, call: Invocation) -> Batch:
        for index, member in enumerate(self.transforms):
            batch = member._run(batch, self._for_members(call, draws["applied"] & (draws["choice"] == index)))
        return batch

    def effect_in_words(self) -> str:
        weights = self.weights or [1] * len(self.transforms)
        options = [
            f"{each.in_words().removesuffix(', on every clip')} [{weight / sum(weights):.0%}]"
            for each, weight in zip(self.transforms, weights, strict=True)
        ]
        return f"one of ({'; '.join(options)})"


def _listed(name: str, values: Any) -> list[Any]:
    if not isinstance(values, Iterable) or isinstance(values, str):
        raise InputTypeError(f"{name} must be a list, not {brief(values)}")
    check_size(values, name)
    return list(values)


def _check_order(leaves: Sequence[Transform]) -> None:
    domain = leaves[0].domain if leaves else None
    for leaf in leaves:
        if leaf.domain != domain:
            needs = "put LogMel before it" if leaf.domain == "features" else "put it before LogMel and the masks"
            raise InputError(f"{type(leaf).__name__} works on {leaf.domain}, but would be given {domain}: {needs}")
        if isinstance(leaf, LogMel):
            domain = "features"


def _checked_settings(settings: Any) -> dict[str, float]:
    if not isinstance(settings, Mapping):
        raise InputTypeError(f"tested_with must map {', '.join(SETTINGS)} to numbers, not be {brief(settings)}")
    refuse_unknown(settings, SETTINGS, "key of tested_with")
    return {key: number(f"tested_with.{key}", value, 1) for key, value in settings.items()}


def _warn_of_mismatch(batch: Batch, tested: Mapping[str, float]) -> None:
    if batch.domain == "waveform":
        found = {"sample_rate": batch.sample_rate}
    else:
        found = {"bins": batch.data.shape[-1], "hop_ms": 1000 / batch.sample_rate}
    for key, value in found.items():
        # A hop is a whole number of samples, so it can be a little off its setting.
        if key in tested and abs(value - tested[key]) > (0.01 * value if key == "hop_ms" else 0):
            message = f"this recipe was tested with {key}={tested[key]:g}, not {value:g}: its gain may not carry over"
            warnings.warn(message, stacklevel=2)
