"""What a worker does with a run's record: fit, go on from a kept model, or only score one."""

import io
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from ablate import training
from ablate.augment import Compose
from ablate.config.spec import SetupSpec
from ablate.data import Corpus
from ablate.errors import InputError
from ablate.experiment import identity
from ablate.experiment.predictor import OwnModel
from ablate.experiment.setup import Setup, load_setup, transform_of
from ablate.records import PartRecord, RunRecord
from ablate.training import kept
from ablate.training.loop import Fitted, Weights
from ablate.training.reference import ReferenceTrainer
from ablate.training.result import Result
from ablate.training.stress import Case, score_stressed
from ablate.usercode import folders

SERVED_FILE = "served.npz"  # with a baseline's run on the test split: the digests and names of the other clips


def perform(name: str, run: RunRecord) -> tuple[RunRecord, dict[str, bytes]]:
    """The finished run and its files. `name` is the experiment's."""
    setup = setup_of(run)
    start = time.perf_counter()
    with folders.noting_outputs(setup.folders):
        result = _result(setup, run)
    measured = {key: value for key, value in vars(result).items() if key != "files"}
    gpu = torch.cuda.get_device_name() if torch.cuda.is_initialized() else "none"
    environment = {**run.environment, "threads": str(setup.trainer.threads or torch.get_num_threads()), "gpu": gpu}
    run = replace(run, **measured, status="finished", seconds=time.perf_counter() - start, environment=environment)
    files = {
        **result.files,
        "recipe.yaml": setup.transforms(run.parts, run.seed).to_yaml(Path("results", name)).encode(),
    }
    if run.split == "test" and not run.parts and setup.corpus.splits:
        files[SERVED_FILE] = _served(setup.corpus)
    return run, files


def setup_of(run: RunRecord) -> Setup:
    """The run's setup, as long as it and the run's parts are still what its identity says."""
    whole = load_setup(SetupSpec.from_config(run.config))
    setup, same = whole.fold(run.fold, run.folds), whole.corpus.fingerprint == run.data
    if run.environment.get("keys") == identity.SCHEME:  # fingerprints that were taken in another way say nothing
        same = same and all(identity.of_transform(transform_of(part)) == part["fingerprint"] for part in run.parts)
        if run.environment.get("training") == str(training.VERSION):
            same = same and identity.of_setup(setup.fingerprint, run.folders) == run.setup
    if not same:
        raise InputError("the data, noises, rooms or code, or how ablate reads them, have changed since this run")
    return setup


def _result(setup: Setup, run: RunRecord) -> Result:
    trainer, conditions = setup.trainer, setup.conditions[run.split]
    transforms = setup.transforms(run.parts, run.seed)
    if run.stresses is not None:
        return _probed(setup, run, run.stresses)
    if not isinstance(trainer, ReferenceTrainer):
        return trainer.train(setup.corpus, conditions, transforms, seed=run.seed, split=run.split)
    if run.trains:
        return trainer.result_of(_fit(trainer, setup, run), conditions, transforms)
    return trainer.score(trainer.restore(_weights_of(run), conditions["clean"], transforms), conditions, transforms)


def _probed(setup: Setup, run: RunRecord, stresses: Sequence[PartRecord]) -> Result:
    """A model that an earlier run has scored is scored under the stresses alone."""
    trainer, conditions = setup.trainer, setup.conditions[run.split]
    cases: dict[str, Case] = {name: (at, None) for name, at in conditions.items() if run.trains or not stresses}
    cases |= {part["option"]: (conditions["clean"], stress_of(part, run.seed)) for part in stresses}
    if isinstance(trainer, OwnModel):
        return score_stressed(trainer.model(run.arm), cases)
    assert isinstance(trainer, ReferenceTrainer)
    transforms = setup.transforms(run.parts, run.seed)
    if not run.trains:
        return trainer.score_stressed(
            trainer.restore(_weights_of(run), conditions["clean"], transforms), cases, transforms
        )
    fitted = _fit(trainer, setup, run)
    result = trainer.score_stressed(fitted.network, cases, transforms)
    return replace(result, curves=fitted.curves, files=result.files | {"draws.parquet": fitted.draws})


def stress_of(part: PartRecord, seed: int) -> Compose:
    """Every strength of an augmentation gets the same draws, so that its curve is smooth."""
    return Compose([transform_of(part)], seed=seed)


def _fit(trainer: ReferenceTrainer, setup: Setup, run: RunRecord) -> Fitted:
    start = _weights_of(RunRecord(**run.parent)) if run.parent else None
    transforms = setup.transforms(run.parts, run.seed)
    fitted = trainer.fit(setup.corpus, transforms, run.seed, setup.conditions[run.split]["clean"], start)
    if run.keeps_model:
        kept.keep(run.key, fitted.network.state_dict())
    return fitted


def _weights_of(run: RunRecord) -> Weights:
    """Those of a run's model. If they are no longer kept, it is trained again."""
    if run.parent and not run.trains:
        return _weights_of(RunRecord(**run.parent))
    if weights := kept.fetch(run.key):
        return weights
    setup = setup_of(run)
    assert isinstance(setup.trainer, ReferenceTrainer)  # no other trainer's run can be a parent
    return _fit(setup.trainer, setup, replace(run, keeps_model=True)).network.state_dict()


def _served(corpus: Corpus) -> bytes:
    digests = {digest for split in ("train", "valid") for digest in corpus.splits[split].digests}
    names = {clip.name for split in ("train", "valid") for clip in corpus.splits[split].clips}
    # A file's own name follows it into another class's folder, and tells it from the others if none shares it.
    files = Counter(Path(clip.name).name for split in corpus.splits.values() for clip in split.clips)
    names |= {Path(name).name for name in names if files[Path(name).name] == 1}
    np.savez_compressed(file := io.BytesIO(), digests=np.array(sorted(digests - {""}), dtype="S"), names=sorted(names))
    return file.getvalue()
