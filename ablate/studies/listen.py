"""Audio for people: a preview page, exported copies, and one example of a stored run."""

import io
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile

from ablate import outputs, training
from ablate import preview as previewing
from ablate.augment import Compose, Speed, Transform, in_default_order
from ablate.config.spec import StudySpec
from ablate.errors import InputError, nearest
from ablate.records import PartRecord
from ablate.studies.arms import Candidates
from ablate.studies.jobs import setup_of
from ablate.studies.setup import Setup, identify, load_setup
from ablate.tracking import Store

MOST_COPIES = 1000


def preview(spec: StudySpec, out: Path) -> None:
    outputs.check(out.parent, [out.name])
    setup, parts = _load(spec)
    if not setup.augmentations(parts):
        raise InputError("no augmentation is on: add one, such as noise=white, or base=recipe.yaml")
    with TemporaryDirectory() as folder:
        page = Path(folder, "page.html")
        for warning in previewing.write_page(setup.corpus, setup.transforms(parts, spec.seed), page):
            print(f"Warning: {warning}")
        outputs.write(out.parent, {out.name: page.read_bytes()})


def export(spec: StudySpec, out: Path, *, copies: int, three_speeds: bool) -> int:
    """Returns the number of files."""
    if not 1 <= copies <= MOST_COPIES:
        raise InputError(f"--copies must be from 1 to {MOST_COPIES}, not {copies}")
    setup, parts = _load(spec)
    steps = setup.augmentations(parts)
    audible = [step for step in steps if step.domain == "waveform"]
    chains: list[list[Transform]] = [audible] * copies
    if three_speeds:
        if any(isinstance(step, Speed) for step in audible):
            raise InputError("--three-speeds sets the speed itself: switch speed off")
        chains = [in_default_order([Speed(factor=factor), *audible]) for factor in (0.9, 1.0, 1.1)]
    if not chains[0]:
        raise InputError("nothing would change the audio: add an augmentation such as noise=white, or --three-speeds")
    for step in steps:
        if step.domain != "waveform":
            print(f"Warning: {step.name} works on features, so it is not in the audio files.")
    return previewing.export(setup.corpus, [Compose(chain, seed=spec.seed) for chain in chains], out)


def replay(name: str, arm: str, out: Path, *, seed: int, epoch: int, example: int) -> list[Path]:
    """Write the audio, and the model's input beside it. Returns both paths."""
    if out.suffix.lower() == ".npy" or not out.name:
        raise InputError(f"--out names the audio, as in replay.wav, and {out} cannot hold it")
    store = Store(create=False)
    runs = [run for run in store.runs(name) if run.status == "finished"]
    if not runs:
        raise InputError(f"there are no finished runs named {name}; `ablate report` lists the names")
    candidates = Candidates(part for run in runs for part in run.parts)  # as the report of single runs names them
    labels = {f"{at} --seed {run.seed}": run for run in runs for at in (run.arm, candidates.arm_with(run.parts).name)}
    wanted = f"{arm} --seed {seed}"
    if wanted not in labels:
        raise InputError(f"{name} has no run {wanted}; {nearest(wanted, labels)}")
    run = labels[wanted]  # the newest, where there are several
    setup = setup_of(run)
    draws, transforms = store.read(run, "draws.parquet"), setup.transforms(run.parts, run.seed)
    audio, features = training.replay(draws, setup.corpus, transforms, epoch=epoch, example=example)
    sound, array = io.BytesIO(), io.BytesIO()
    samples = audio.data[0, : audio.sizes[0]].numpy()
    soundfile.write(sound, samples, setup.corpus.sample_rate, subtype="FLOAT", format="WAV")
    np.save(array, features.data[0, : features.sizes[0]].numpy())
    return outputs.write(out.parent, {out.name: sound.getvalue(), out.with_suffix(".npy").name: array.getvalue()})


def _load(spec: StudySpec) -> tuple[Setup, list[PartRecord]]:
    parts = [identify(part) for part in spec.parts]
    setup = load_setup(spec.setup)
    for warning in setup.warnings_of(parts):
        print(f"Warning: {warning}")
    return setup, parts
