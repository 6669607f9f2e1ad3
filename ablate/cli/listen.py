"""The commands that make audio for people: `preview`, `export` and `replay`."""

from argparse import Namespace

import numpy as np
import soundfile
from omegaconf import DictConfig

from ablate import preview as previewing
from ablate import training
from ablate.augment import Compose, Speed, Transform, in_default_order
from ablate.cli import worker
from ablate.cli.arguments import nearest
from ablate.cli.arms import Part, name_arm, name_parts
from ablate.cli.candidates import switched_on
from ablate.cli.configs import Request, resolve
from ablate.cli.setup import Setup, load_setup, settings_of
from ablate.files import atomic
from ablate.tracking import Store

MOST_COPIES = 1000


def preview(request: Request, composed: DictConfig, arguments: Namespace) -> int:
    setup, parts = _load(request, composed)
    if not setup.augmentations(parts):
        raise ValueError("no augmentation is on: add one, such as noise=white, or base=recipe.yaml")
    for warning in previewing.write_page(setup.corpus, setup.transforms(parts, composed.seed), arguments.out):
        print(f"Warning: {warning}")
    print(f"Open {arguments.out} in a browser.")
    return 0


def export(request: Request, composed: DictConfig, arguments: Namespace) -> int:
    if not 1 <= arguments.copies <= MOST_COPIES:
        raise ValueError(f"--copies must be from 1 to {MOST_COPIES}, not {arguments.copies}")
    setup, parts = _load(request, composed)
    steps = setup.augmentations(parts)
    audible = [step for step in steps if step.domain == "waveform"]
    chains: list[list[Transform]] = [audible] * arguments.copies
    if arguments.three_speeds:
        if any(isinstance(step, Speed) for step in audible):
            raise ValueError("--three-speeds sets the speed itself: switch speed off")
        chains = [in_default_order([Speed(factor=factor), *audible]) for factor in (0.9, 1.0, 1.1)]
    if not chains[0]:
        raise ValueError("nothing would change the audio: add an augmentation such as noise=white, or --three-speeds")
    for step in steps:
        if step.domain != "waveform":
            print(f"Warning: {step.name} works on features, so it is not in the audio files.")
    files = previewing.export(setup.corpus, [Compose(chain, seed=composed.seed) for chain in chains], arguments.out)
    print(f"Wrote {files:,} files, listed in {arguments.out / 'manifest.jsonl'}.")
    return 0


def replay(arguments: Namespace) -> int:
    store = Store(create=False)
    runs = [run for run in store.runs(arguments.name) if run.status == "finished"]
    if not runs:
        raise ValueError(f"there are no finished runs named {arguments.name}; `ablate report` lists the names")
    held = {run.key: [Part(**part) for part in run.parts] for run in runs}
    named = name_parts(part for parts in held.values() for part in parts)  # as the report of single runs names them
    labels = {f"{arm} --seed {run.seed}": run for run in runs for arm in (run.arm, name_arm(held[run.key], named))}
    wanted = f"{arguments.arm} --seed {arguments.seed}"
    if wanted not in labels:
        raise ValueError(f"{arguments.name} has no run {wanted}; {nearest(wanted, labels)}")
    run = labels[wanted]  # the newest, where there are several
    setup, parts = worker.rebuild(run)
    audio, features = training.replay(
        store.read(run, "draws.parquet"),
        setup.corpus,
        setup.transforms(parts, run.seed),
        epoch=arguments.epoch,
        example=arguments.example,
    )
    with atomic(arguments.out) as sound, atomic(arguments.out.with_suffix(".npy")) as array:
        samples = audio.data[0, : audio.sizes[0]].numpy()
        soundfile.write(sound, samples, setup.corpus.sample_rate, subtype="FLOAT", format="WAV")
        np.save(array, features.data[0, : features.sizes[0]].numpy())
    print(f"Wrote {arguments.out}, and the model's input to {arguments.out.with_suffix('.npy')}.")
    return 0


def _load(request: Request, composed: DictConfig) -> tuple[Setup, list[Part]]:
    parts = switched_on(request, composed)
    setup = load_setup(settings_of(resolve(composed, leave_out=request.groups)))
    for warning in setup.task.check(setup.augmentations(parts)):
        print(f"Warning: {warning}")
    return setup, parts
