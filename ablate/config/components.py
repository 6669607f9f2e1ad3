"""The parts of a config that name a class or function, and plain checks of values."""

import inspect
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

from ablate.errors import InputError, InputTypeError, nearest
from ablate.usercode import modules, objects

Config = dict[str, Any]  # plain data, as from YAML or JSON


@dataclass(frozen=True)
class Component:
    """A class or function with its arguments, under a key such as `model`."""

    key: str
    target: str
    arguments: Mapping[str, Any]
    object_key: str | None = None  # for one that cannot be imported by `target`

    @classmethod
    def from_stored(cls, key: str, node: Any) -> Self:
        """Without a look at the code, which need not be at hand."""
        arguments = mapping(key, node)
        target, object_key = arguments.pop("_target_", None), arguments.pop(objects.KEY, None)
        require(
            isinstance(target, str) and target, f"{key}._target_", "a dotted name, such as my_module.MyClass", target
        )
        require(isinstance(object_key, str | None), f"{key}.{objects.KEY}", "left to ablate", object_key)
        return cls(key, target, arguments, object_key)

    @classmethod
    def from_config(cls, key: str, node: Any) -> Self:
        named = cls.from_stored(key, node)
        if named.object_key or modules.is_on_disk(named.target.partition(".")[0]):
            return named
        return replace(named, object_key=objects.reference(named.locate()).get(objects.KEY))  # as for __main__.Encoder

    def to_config(self) -> Config:
        return {
            "_target_": self.target,
            **({objects.KEY: self.object_key} if self.object_key else {}),
            **self.arguments,
        }

    def locate(self) -> Any:
        found = objects.fetch(self.object_key, self.target) if self.object_key else modules.locate(self.target)
        if not callable(found):
            raise InputTypeError(f"{self.key}._target_ must name a class or function, and {self.target} is neither")
        return found

    def takes(self, argument: str) -> bool:
        try:
            self._check(self.locate(), inspect.Signature.bind_partial, {argument: None})
        except InputTypeError:
            return False
        return True

    def with_arguments(self) -> Callable[..., Any]:
        found = self.locate()
        self._check(found, inspect.Signature.bind_partial, self.arguments)
        return partial(found, **self.arguments)

    def build(self, **ours: Any) -> Any:
        """Call it, with the arguments that ablate supplies too."""
        found = self.locate()
        if taken := sorted(ours.keys() & self.arguments.keys()):
            raise InputTypeError(f"{self.key}.{taken[0]} is set by ablate: leave it out")
        self._check(found, inspect.Signature.bind, {**self.arguments, **ours})
        return found(**self.arguments, **ours)

    def _check(self, found: Any, bind: Callable[..., object], arguments: Mapping[str, Any]) -> None:
        """Apart from the call, so that a TypeError from within is not blamed on the arguments."""
        try:
            bind(inspect.signature(found), **arguments)
        except (TypeError, ValueError) as error:
            raise InputTypeError(f"{self.key}: {self.target} does not fit its settings ({error})") from None


def require(holds: object, key: str, what: str, value: object) -> None:
    if not holds:
        raise InputError(f"{key} must be {what}, not {value!r:.80}")


def mapping(key: str, value: Any, known: Iterable[str] | None = None) -> Config:
    """A copy of settings by name, of which each must be `known`."""
    require(isinstance(value, Mapping), key, f"a group of settings, each given as {key}.NAME=...", value)
    for name in value:
        require(isinstance(name, str), f"a name under {key}", "text", name)
        if known is not None and name not in known:
            raise InputError(
                f"there is no setting {key}.{name}; {nearest(f'{key}.{name}', (f'{key}.{k}' for k in known))}"
            )
    return dict(value)


def names(key: str, value: Any) -> tuple[str, ...]:
    """A list of names, or a single one."""
    listed = [] if value is None else [value] if isinstance(value, str) else value
    is_list = isinstance(listed, list | tuple) and all(isinstance(name, str) for name in listed)
    require(is_list, key, f"a list of names, as in {key}=[noise,pitch]", value)
    return tuple(listed)


def is_number(value: object) -> bool:
    return type(value) in (int, float) and -math.inf < value < math.inf  # type: ignore[operator]


def flatten(config: Mapping[str, Any], prefix: str = "") -> Config:
    flat: Config = {}
    for key, value in config.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {f"{prefix}{key}": value}
    return flat
