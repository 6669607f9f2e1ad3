"""Transforms from elsewhere: any function of one clip, and audiomentations' objects as they stand."""

import json
import os
import pkgutil
import random as python_random
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self, Unpack
from weakref import WeakValueDictionary

import numpy as np
import torch

from ablate.augment.adapters import audiomentations
from ablate.augment.core import config, strength
from ablate.augment.core.batch import Batch, Draws, pad
from ablate.augment.core.parameters import brief
from ablate.augment.core.randomness import Random
from ablate.augment.core.rows import fit_width
from ablate.augment.core.transform import Common, Invocation, Stage, Transform
from ablate.errors import InputError, InputTypeError

# Functions that no import reaches, such as lambdas, by the `name@mark` that stands for them in a config.
IN_MEMORY: WeakValueDictionary[str, Callable[..., Any]] = WeakValueDictionary()


class Foreign(Transform):
    """Any function of one clip as a transform, such as an audiomentations transform or `Compose`.

    The global generators of `random`, NumPy and torch are seeded for each clip and put back afterwards, so the result
    repeats unless the function has a generator of its own. The draws hold that seed and, from audiomentations, the
    parameters that it drew, as JSON. Each channel goes through it alone, with the same seed. Targets never do. Where
    the batch has events or targets, a function that changes a clip's length is refused.

    Args:
        function: Takes float32 samples as a 1-D array and their rate, and returns samples at that rate. Or the
            dotted name of such a function.
        **common: `p`, `seed` and `name`, as for every `Transform`. By default it is named after the function.

    Example:
        >>> import numpy as np
        >>> from ablate.augment import Foreign
        >>> def hiss(samples, sample_rate):
        ...     return samples + np.random.normal(0, 0.01, len(samples))
        >>> once, again = (Foreign(hiss, seed=0)(np.zeros(800, "float32"), sample_rate=8000) for _ in range(2))
        >>> bool(once.any()), bool((once == again).all())
        (True, True)
    """

    stage = Stage.NOISE
    moves_targets = False

    def __init__(self, function: Callable[..., Any] | str | Mapping[str, Any], **common: Unpack[Common]) -> None:
        found = locate(function)
        if not callable(found) or isinstance(found, type | Transform):
            raise InputTypeError(f"Foreign takes a function of (samples, sample_rate), not {brief(function)}")
        own_name = getattr(found, "__name__", "") if hasattr(found, "__code__") else type(found).__name__
        common["name"] = common.get("name") or (own_name.lower() if own_name.isidentifier() else None)
        super().__init__(**common)
        self.function = function if isinstance(function, str | Mapping) else _reference(found)
        self.__dict__["callable"] = found  # not as a child, if it is an nn.Module

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if isinstance(self.function, str) and "@" in self.function:  # a copy lies at another address
            self.__dict__["function"] = _reference(self.callable)

    def draw(self, batch: Batch, random: Random) -> Draws:
        return {"seed": random.integers(0, 2**32)}

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        audio = batch.data.detach().float().cpu().numpy()
        clips, drawn = [row[:size] for row, size in zip(audio, batch.sizes, strict=True)], [""] * len(batch)
        with _random_state_kept():
            for row in np.flatnonzero(draws["applied"]):
                clips[row], drawn[row] = self._changed(clips[row], int(batch.sample_rate), int(draws["seed"][row]))
        draws["parameters"] = np.array(drawn)  # known only now, as a foreign transform draws while it works
        data, lengths = pad(clips)
        if np.array_equal(lengths, batch.sizes):
            return batch.replace(data=fit_width(data, batch.data.shape[1]).to(batch.data))
        if batch.events is not None:
            raise InputError(
                f"{self.name} changes the length of clips, and their labelled times cannot follow: leave it out, "
                "or use Speed, Tempo or Shift"
            )
        return batch.stretched(data.to(batch.data), np.array(lengths))

    def source_files(self) -> list[Path]:
        return audiomentations.source_files(self.callable)

    def at_strength(self, factor: float) -> Self:
        """Only the share of clips changes. audiomentations has a `p` of its own, which can rise where ours cannot."""
        scaled = super().at_strength(factor)
        if isinstance(self.function, Mapping) and self.p == 1 and factor != 1:
            inner = strength.times(self.callable.p, factor, 0, 1)
            return config.rebuilt(self, {"function": {**self.function, "p": inner}})
        return scaled

    def in_words(self) -> str:
        return self.effect_in_words() if isinstance(self.function, Mapping) and self.p == 1 else super().in_words()

    def effect_in_words(self) -> str:
        if isinstance(self.function, Mapping):
            return f"audiomentations' {audiomentations.in_words(self.function)}"
        return self.function.partition("@")[0].rpartition(".")[2] if self.name == "foreign" else self.name

    def _apply_drawn(self, batch: Batch, draws: Draws, call: Invocation) -> Batch:
        has_times = batch.events is not None or batch.targets is not None
        if has_times and (movers := audiomentations.moving_time(self.callable)):
            stays = "labelled times" if batch.targets is None else "targets"
            raise InputError(f"audiomentations' {movers[0]} moves the sound but not its {stays}: leave it out")
        return super()._apply_drawn(batch, draws, call)

    def _apply_gated(self, batch: Batch, draws: Draws, call: Invocation) -> Batch:
        """On the record itself, not on a copy of some of its rows."""
        draws["parameters"] = np.full(len(batch), "")
        return self.apply(batch, draws) if draws["applied"].any() else batch

    def _changed(self, clip: np.ndarray, sample_rate: int, seed: int) -> tuple[np.ndarray, str]:
        python_random.seed(seed)
        np.random.seed(seed)
        torch.default_generator.manual_seed(seed)
        with audiomentations.recording(self.callable) as parameters:
            result = self.callable(clip.copy(), sample_rate)
        if isinstance(result, tuple):
            raise InputError(f"{self.name} must return a clip alone, at the rate that it was given, not a tuple")
        out = np.asarray(result.detach().cpu() if isinstance(result, torch.Tensor) else result)
        if out.ndim != 1 or out.dtype.kind != "f" or not out.size or not np.isfinite(out).all():
            raise InputError(f"{self.name} must return a clip as finite floats in a 1-D array, not {brief(result)}")
        return out.astype(np.float32), json.dumps(parameters, default=_as_json) if parameters else ""


def _reference(function: Any) -> str | dict[str, Any]:
    """What stands for it in a config."""
    if described := audiomentations.describe(function):
        return described
    named = function if hasattr(function, "__qualname__") else type(function)
    name = f"{named.__module__}.{named.__qualname__}"
    with suppress(ImportError, AttributeError, ValueError):
        if pkgutil.resolve_name(name) is function:
            return name
    IN_MEMORY[name := f"{name}@{id(function):x}"] = function
    return name


def locate(function: Any) -> Any:
    if isinstance(function, Mapping):
        return audiomentations.build(function)
    if not isinstance(function, str):
        return function
    try:
        return IN_MEMORY[function] if "@" in function else pkgutil.resolve_name(function)
    except (KeyError, ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"cannot import the function {function.partition('@')[0]}: a recipe can only name one that stands at the "
            "top of a module on PYTHONPATH"
        ) from error


@contextmanager
def _random_state_kept() -> Iterator[None]:
    states = python_random.getstate(), np.random.get_state(), torch.get_rng_state()
    try:
        yield
    finally:
        python_random.setstate(states[0])
        np.random.set_state(states[1])
        torch.set_rng_state(states[2])


def _as_json(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist() if value.size <= 64 else f"{value.size} numbers"
    return os.fspath(value) if isinstance(value, os.PathLike) else type(value).__name__
