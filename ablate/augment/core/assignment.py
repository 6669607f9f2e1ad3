"""Changing an argument of a built transform, so that what is saved is always what runs.

Our own classes are built again, since they derive other attributes from their arguments. A user's `__init__` may do
what must not be done twice, so it is never run again.
"""

import functools
from collections.abc import Callable, Mapping
from typing import Any

from torch import nn

from ablate.augment.core.config import PACKAGE, argument_names

our_arguments = functools.cache(argument_names)


def is_ours(cls: type) -> bool:
    return cls.__module__.startswith(f"{PACKAGE}.")


def our_class(transform: Any) -> type:
    return next(filter(is_ours, type(transform).__mro__))


def marking_as_built(init: Callable[..., None]) -> Callable[..., None]:
    """An `__init__` of ours that sets `_is_built` at its end, unless another of ours called it."""

    @functools.wraps(init)
    def marking(self: Any, *args: Any, **kwargs: Any) -> None:
        init(self, *args, **kwargs)
        self._is_built = our_class(self).__init__ is marking  # type: ignore[misc]

    return marking


def rebuild(transform: Any, changes: Mapping[str, Any]) -> None:
    """In place. It keeps its mode, its hooks and its place in the sequence of draws."""
    cls = our_class(transform)
    given = {key: getattr(transform, key) for key in our_arguments(cls)}
    fresh, kept = cls(**given | dict(changes)), {*vars(nn.Module()), "_streams"}
    derived = {key: value for key, value in vars(fresh).items() if key not in kept}
    for key in fresh._modules:  # an argument such as Noise's `transform` is a child or None
        vars(transform).pop(key, None)
    children = {key: child for key, child in transform._modules.items() if key not in derived}
    vars(transform).update(derived, _modules=children | fresh._modules)
