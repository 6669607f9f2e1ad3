"""From a strategy's request to the run's record while it waits, with all its settings frozen."""

import platform
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path

from ablate import training
from ablate.analysis.measurements import SEARCH
from ablate.config.components import Config, flatten
from ablate.config.spec import Spec, check_seed
from ablate.config.transforms import config_of
from ablate.digests import fingerprint
from ablate.errors import InputError
from ablate.experiment import identity
from ablate.experiment.arms import Arm
from ablate.experiment.setup import Setup, load_setup
from ablate.records import About, PartRecord, RunRecord
from ablate.usercode import folders, objects


@dataclass(frozen=True)
class Request:
    """A run that a strategy asks for."""

    arm: Arm
    seed: int
    phase: str = SEARCH
    fold: int | None = None  # None: the corpus's own splits
    split: str = "valid"
    parent: "Request | None" = None  # the run whose model it starts from
    trains: bool = True  # if not, it only scores its parent's model
    keeps_model: bool = False  # for runs that will name it as their parent
    stresses: Sequence[PartRecord] | None = None  # in a probe: what changes the held-out clips, each by itself
    witness: str = ""  # a digest of what decides its result and no setting shows, such as a trained model's weights
    spec: Spec | None = None  # in place of the experiment's, as for more epochs
    label: str = ""  # its name in the tables, in place of its arm's
    role: str = ""  # its part in the experiment, in place of its phase
    remark: str = ""  # ends its name in the UI


class Jobs:
    """Makes the records of one command's runs. What many of them share is worked out once."""

    def __init__(self) -> None:
        self.environment = describe_environment()
        self._setups: dict[str, tuple[Setup, str]] = {}
        self._described: dict[tuple[int, str], tuple[About, Config]] = {}

    def setup(self, spec: Spec) -> Setup:
        return self._loaded(spec)[0]

    def record(self, request: Request, spec: Spec, levels: Mapping[str, int]) -> RunRecord:
        check_seed(request.seed)
        spec, parts = request.spec or spec, list(request.arm.parts)
        whole, named_folders = self._loaded(spec)
        setup = whole.fold(request.fold, spec.folds)
        parent = request.parent and self.record(request.parent, spec, levels)
        _check_lineage(request, setup)
        shared = identity.of_setup(setup.fingerprint, named_folders)
        lineage: list[object] = [parent.key, request.trains] if parent else []
        stresses = None if request.stresses is None else list(request.stresses)
        lineage += [] if stresses is None else [[(part["option"], part["fingerprint"]) for part in stresses]]
        lineage += [request.witness] if request.witness else []
        config = {**spec.setup.to_config(), **{part["group"]: part["config"] for part in parts}, "seed": request.seed}
        about, recipe = self._describe(whole, setup, request)
        params = {"arm": request.arm.name, "role": request.role or request.phase, **_params(config)}
        params |= {**dict.fromkeys(spec.groups, "none"), **{part["group"]: part["option"] for part in parts}}
        params |= {f"level.{group}": level for group, level in levels.items()}
        return RunRecord(
            key=fingerprint(
                shared, sorted(part["fingerprint"] for part in parts), str(request.seed), request.split, *lineage
            ),
            setup=shared,
            data=whole.corpus.fingerprint,
            arm=request.arm.name,
            seed=request.seed,
            split=request.split,
            status="waiting",
            parts=parts,
            config=config,
            params=params if request.fold is None else params | {"fold": request.fold, "folds": spec.folds},
            environment=self.environment,
            name=_name(request, by_role=bool(levels)),
            fold=request.fold,
            folds=1 if request.fold is None else spec.folds,
            parent=asdict(parent) if parent else None,
            trains=request.trains,
            keeps_model=request.keeps_model,
            stresses=stresses,
            folders=named_folders,
            about={**about, "chance": setup.chance(request.split)},
            recipe=recipe,
            overrides=spec.commands.setup_overrides,
            command=spec.commands.train_command(parts) if stresses is None else "",
        )

    def _loaded(self, spec: Spec) -> tuple[Setup, str]:
        """The setup, and the digest of its folders before the first run, since runs may write there."""
        if (key := repr(spec.setup)) not in self._setups:
            self._setups[key] = (setup := load_setup(spec.setup)), folders.digest(setup.folders)
        return self._setups[key]

    def _describe(self, whole: Setup, setup: Setup, request: Request) -> tuple[About, Config]:
        if (
            key := (id(setup), fingerprint([part["fingerprint"] for part in request.arm.parts]))
        ) not in self._described:
            parts, about = request.arm.parts, whole.about.copy()
            of_fold = [text for text in setup.about["warnings"] if text not in about["warnings"]]
            about["warnings"] = [
                *about["warnings"],
                *(f"In validation fold {request.fold}: {text}" for text in of_fold),
                *whole.warnings_of(parts),
            ]
            about["arm_doubts"] = whole.doubts_of(parts)
            self._described[key] = about, config_of(whole.transforms(parts, seed=None))
        return self._described[key]


def _check_lineage(request: Request, setup: Setup) -> None:
    if (request.parent or request.keeps_model) and not setup.scores_examples:
        raise InputError("only ablate's own training loop can keep a model and go on from it")
    if request.parent and request.parent.fold != request.fold:
        raise InputError(
            "a run must have its parent's fold, or its model would have trained on the clips that score it"
        )
    if not (request.trains or request.parent or setup.spec.predictor):
        raise InputError("a run that only scores needs a parent")


def _name(request: Request, by_role: bool) -> str:
    """A table cuts long names, so what tells runs apart comes first."""
    remarks = [request.remark, "test" if request.split == "test" else ""]
    ending = f"seed {request.seed}" + "".join(f" ({remark})" for remark in remarks if remark)
    if by_role:
        return f"{request.role or request.phase} {ending}: {request.arm.name}"
    return f"{request.arm.name[:100]} {ending}"


def describe_environment() -> dict[str, str]:
    versions = {package: version(package) for package in ("ablate-audio", "torch", "torchaudio", "numpy")}
    commits = {"commit": _commit(Path.cwd()), "ablate-commit": _commit(Path(__file__).parents[2], root_only=True)}
    ours = {"training": str(training.VERSION), "keys": identity.SCHEME}
    return {"python": platform.python_version(), **ours, **versions, **{key: at for key, at in commits.items() if at}}


def _params(config: Config) -> Config:
    flat = flatten(
        {**config, "untested": None, "base": {f"{number}": step for number, step in enumerate(config["base"])}}
    )
    return {key.removesuffix("._target_"): at for key, at in objects.by_name_only(flat).items() if at is not None}


def _commit(folder: Path, *, root_only: bool = False) -> str:
    if root_only and not (folder / ".git").exists():
        return ""
    describe = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    try:
        return subprocess.run(describe, cwd=folder, capture_output=True, text=True, check=False).stdout.strip()
    except OSError:  # no git
        return ""
