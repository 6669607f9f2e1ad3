"""Keeping `torch.compile` out: draws and lengths live on the host and differ in every call, so no graph holds them."""

import functools
from collections.abc import Callable
from typing import ParamSpec, TypeVar

import torch

P = ParamSpec("P")
T = TypeVar("T")


def uncompiled(function: Callable[P, T]) -> Callable[P, T]:
    """As `torch.compiler.disable`, which would load the compiler in every program. That takes seconds."""
    disabled = torch._disable_dynamo(function)

    @functools.wraps(function)
    def either(*args: P.args, **kwargs: P.kwargs) -> T:
        return (disabled if torch.compiler.is_compiling() else function)(*args, **kwargs)

    return either
