"""Hydra's launchers and sweepers, behind plain arguments."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from hydra._internal.callbacks import Callbacks
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.core.utils import JobStatus
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf

from ablate.config.components import require
from ablate.config.composer import Composer, hydra_errors


@dataclass(frozen=True)
class LauncherSpec:
    """The `hydra` part of a config."""

    _config: DictConfig = field(repr=False, compare=False)

    def __post_init__(self) -> None:
        require(self.n_jobs != 0, "hydra.launcher.n_jobs", "a number of workers, or -1 for one a core", self.n_jobs)

    @property
    def engine(self) -> str:
        """`joblib`, `slurm`, `local` (submitit's), `basic`, or that of another plugin."""
        return str(self._get("launcher._target_")).rpartition(".")[2].removesuffix("Launcher").lower()

    @property
    def n_jobs(self) -> int | None:
        """As joblib counts them. None for other engines."""
        return self._get("launcher.n_jobs")

    @property
    def array_parallelism(self) -> int:
        return self._get("launcher.array_parallelism") or 1

    @property
    def direction(self) -> str | None:
        """`maximize` or `minimize`, for a sweeper that optimises."""
        direction = self._get("sweeper.direction")
        return getattr(direction, "name", direction)

    @property
    def best_trial_file(self) -> Path:
        """Where Optuna leaves its result, which Hydra would only log."""
        return Path(self._get("sweep.dir"), "optimization_results.yaml")

    def _get(self, key: str) -> Any:
        with hydra_errors():
            return OmegaConf.select(self._config, f"hydra.{key}")

    @contextmanager
    def start(self, work: Callable[[str], None]) -> Iterator["Launcher"]:
        """A launcher that calls `work` with the key of each job."""
        with hydra_errors():
            callbacks = Callbacks(self._config)
            context = HydraContext(config_loader=_JobLoader(), callbacks=callbacks)  # type: ignore[arg-type]
            plugin = Plugins.instance().instantiate_launcher(context, partial(_with_key, work), self._config)
        callbacks.on_multirun_start(config=self._config, config_name="config")
        yield Launcher(plugin)
        callbacks.on_multirun_end(config=self._config, config_name="config")


@dataclass
class Launcher:
    plugin: Any  # its attributes differ by engine
    was_used: bool = False

    def launch(self, keys: Sequence[str], first_number: int) -> list[BaseException]:
        """Run a job for each key, and return what the jobs raised."""
        self.was_used = True
        jobs = self.plugin.launch([[f"job={key}"] for key in keys], initial_job_idx=first_number)
        return [job._return_value for job in jobs if job.status == JobStatus.FAILED]


def run_sweeper(composer: Composer, trial: Callable[[list[str]], float]) -> None:
    """Let another of Hydra's sweepers, such as Optuna's, call `trial` with the overrides of each run that it picks."""
    app: Any = GlobalHydra.instance().hydra
    with hydra_errors():
        app.multirun("config", partial(_with_overrides, trial), composer.for_hydra(composer.overrides))


class _JobLoader:
    """Stands in for Hydra's config loader, which would read the YAML files again for each job."""

    def load_sweep_config(self, master_config: DictConfig, sweep_overrides: list[str]) -> DictConfig:
        return OmegaConf.create({"hydra": master_config.hydra, "job": sweep_overrides[0].removeprefix("job=")})


def _with_key(work: Callable[[str], None], config: DictConfig) -> None:
    work(config.job)


def _with_overrides(trial: Callable[[list[str]], float], config: DictConfig) -> float:
    return trial(OmegaConf.to_container(HydraConfig.get().overrides.task, resolve=False))  # type: ignore[arg-type]
