"""AdamW on a clipped gradient, through torch's fused kernel.

`torch.optim` would import the compiler, which takes seconds, and its bookkeeping is a seventh of a small model's step.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

LARGEST_GRADIENT = 5.0
CONSTANTS = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "amsgrad": False, "maximize": False}


class Optimizer:
    """Each of `groups` is some weights, and their learning rate as a multiple of the step's."""

    def __init__(self, groups: Iterable[tuple[Iterable[Tensor], float]], weight_decay: float) -> None:
        self.weight_decay = weight_decay
        self.states: dict[float, list[tuple[Tensor, ...]]] = {}  # by factor: a weight, its two moments and its steps
        for weights, factor in groups:
            self.states.setdefault(factor, []).extend(
                (weight, torch.zeros_like(weight), torch.zeros_like(weight), torch.zeros((), device=weight.device))
                for weight in weights
                if weight.requires_grad
            )
        self.weights = [state[0] for states in self.states.values() for state in states]

    @torch.no_grad()
    def step(self, learning_rate: float) -> None:
        """Move the weights that have a gradient, and clear it."""
        norms = torch._foreach_norm([weight.grad for weight in self.weights if weight.grad is not None])
        excess = (torch.stack(norms).norm().float() / LARGEST_GRADIENT).clamp(min=1)
        for factor, states in self.states.items():
            if used := [(weight, weight.grad, *rest) for weight, *rest in states if weight.grad is not None]:
                *tensors, steps = map(list, zip(*used, strict=True))
                torch._foreach_add_(steps, 1)
                rates = {"lr": learning_rate * factor, "weight_decay": self.weight_decay, "grad_scale": excess}
                torch._fused_adamw_(*tensors, [], steps, **rates, **CONSTANTS)  # type: ignore[call-overload]
        for weight in self.weights:
            weight.grad = None
