"""AdamW on a clipped gradient, through torch's fused kernel, and Muon (Jordan et al., 2024) for our own filters.

`torch.optim` would import the compiler, which takes seconds, and its bookkeeping is a seventh of a small model's step.
Its Muon works in bfloat16, which most processors have to emulate.
"""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor

LARGEST_GRADIENT = 5.0
CONSTANTS = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "amsgrad": False, "maximize": False}
MOMENTUM = 0.9
NEWTON_SCHULZ, ITERATIONS = (3.4445, -4.775, 2.0315), 5
UPDATE_RMS = 0.2  # AdamW's usual one, so that one learning rate serves both


class Optimizer:
    """Each of `groups` is some weights, and their learning rate as a multiple of the step's.

    `filters` are those among them that Muon moves: matrices with one number of rows.
    """

    def __init__(
        self, groups: Iterable[tuple[Iterable[Tensor], float]], weight_decay: float, filters: Sequence[Tensor] = ()
    ) -> None:
        self.weight_decay = weight_decay
        self.momenta = {weight: torch.zeros_like(weight) for weight in filters if weight.requires_grad}
        self.states: dict[float, list[tuple[Tensor, ...]]] = {}  # by factor: a weight, its two moments and its steps
        for weights, factor in groups:
            self.states.setdefault(factor, []).extend(
                (weight, torch.zeros_like(weight), torch.zeros_like(weight), torch.zeros((), device=weight.device))
                for weight in weights
                if weight.requires_grad and weight not in self.momenta
            )
        self.weights = [*self.momenta, *(state[0] for states in self.states.values() for state in states)]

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
        self._move_filters(learning_rate, excess)
        for weight in self.weights:
            weight.grad = None

    def _move_filters(self, learning_rate: float, excess: Tensor) -> None:
        directions = {}
        for weight, momentum in self.momenta.items():
            if weight.grad is not None:
                momentum.lerp_(weight.grad.div_(excess), 1 - MOMENTUM)
                directions[weight] = weight.grad.lerp_(momentum, MOMENTUM)
        for weight, update in zip(directions, orthogonalised(list(directions.values())), strict=True):
            weight.mul_(1 - learning_rate * self.weight_decay)
            weight.sub_(update, alpha=learning_rate * UPDATE_RMS * max(weight.shape) ** 0.5)


def orthogonalised(matrices: Sequence[Tensor]) -> list[Tensor]:
    """Return each matrix with its singular values brought near 1.

    The iteration runs on their Gram matrices, which are small and of one size, so that one product serves all layers.
    """
    if not matrices:
        return []
    grams = torch.stack([matrix @ matrix.T for matrix in matrices])
    powers = grams.diagonal(dim1=1, dim2=2).sum(1)[:, None, None] + 1e-20
    identity, (a, b, c) = torch.eye(grams.shape[1], device=grams.device), NEWTON_SCHULZ
    grams, factors = grams / powers, identity * powers.rsqrt()
    for _ in range(ITERATIONS):
        step = torch.baddbmm(grams, grams, grams, beta=b, alpha=c).add_(identity, alpha=a)
        factors, grams = step @ factors, step @ grams @ step
    return [factor @ matrix for factor, matrix in zip(factors, matrices, strict=True)]
