"""Audio for people: a preview page, exported copies, clips for a report, and one example of a stored run."""

import io
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile

from ablate import outputs, training
from ablate import preview as previewing
from ablate.augment import Batch, Compose, Speed, Transform, in_default_order
from ablate.config.spec import SetupSpec, StudySpec
from ablate.errors import InputError, nearest
from ablate.preview import draws as drawn
from ablate.records import PartRecord, RunRecord
from ablate.report.document import Clip
from ablate.studies.arms import Candidates
from ablate.studies.jobs import setup_of
from ablate.studies.setup import Setup, identify, load_setup
from ablate.tracking import Store

MOST_COPIES = 1000
CLIPS_TRIED = 48  # a recipe leaves some clips as they are
LONGEST_SECONDS = 15  # of a clip in a report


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


def clips(run: RunRecord, most: int) -> list[Clip]:
    """Training clips that the run's augmentations change, before and after."""
    setup = load_setup(SetupSpec.from_config(run.config))  # unlike a replay, this need not be what the run heard
    split, rate = setup.corpus.splits["train"], setup.corpus.sample_rate
    chosen = np.random.default_rng(0).permutation(len(split))[:CLIPS_TRIED]
    names, transforms = [split.clips[index].name for index in chosen], setup.transforms(run.parts, seed=0).waveform
    before = split.batch(chosen)
    after = transforms(before)

    def wav(batch: Batch, row: int) -> bytes:
        file, samples = io.BytesIO(), batch.data[row, : min(batch.sizes[row], int(LONGEST_SECONDS * rate))]
        soundfile.write(file, samples.clamp(-1, 1).numpy(), rate, format="WAV", subtype="PCM_16")
        return file.getvalue()

    def clip(row: int) -> Clip:
        changes = drawn.in_words(transforms, after, row, rate, [Path(name).name for name in names])
        words = "; ".join(f"{step}: {phrase}" for step, phrase in changes.items())
        return Clip(Path(names[row]).name, words, wav(before, row), wav(after, row))

    return list(islice((each for each in map(clip, range(len(chosen))) if each.before != each.after), most))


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
