"""Hydra finds sweepers only here, and every Hydra app imports this folder: keep it thin and light."""

from collections.abc import Sequence

from hydra.plugins.sweeper import Sweeper
from hydra.types import HydraContext, TaskFunction
from omegaconf import DictConfig


class AblateSweeper(Sweeper):
    def __init__(self, command: Sequence[str]) -> None:
        # Hydra's own list of overrides will not do: `noise=none,white noise.p=0.5` fails to compose.
        self.command = list(command)

    def setup(self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig) -> None:
        self.app = hydra_context, config

    def sweep(self, arguments: list[str]) -> int:
        from ablate.cli.app import sweep

        return sweep(self.command, *self.app)
