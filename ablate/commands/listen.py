"""Audio for people: a preview page, exported copies, clips for a report, and one example of a stored run."""

import io
import logging
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile

from ablate import outputs
from ablate import preview as previewing
from ablate.analysis.arms import BASELINE
from ablate.analysis.measurements import PILOT
from ablate.augment import Batch, Compose, Speed, Transform, in_default_order
from ablate.config.spec import SetupSpec, Spec
from ablate.errors import InputError, nearest
from ablate.experiment.arms import Candidates
from ablate.experiment.loading import load_corpus
from ablate.experiment.preflight import with_site_measured
from ablate.experiment.publishing import summarise
from ablate.experiment.records import StoredRuns, stored_plan
from ablate.experiment.result import DEFAULT_FILE, RECIPE_FILE, SEARCHED_FILE
from ablate.experiment.setup import Setup, identify, load_setup
from ablate.experiment.work import setup_of, stress_of
from ablate.preview import draws as drawn
from ablate.records import PartRecord, RunRecord
from ablate.report.document import Sample
from ablate.report.wording import listing
from ablate.tracking import Store
from ablate.training.draws import replay as replay_draws

log = logging.getLogger(__name__)

RECIPE_FILES = {Path(file).stem: file for file in (RECIPE_FILE, DEFAULT_FILE, SEARCHED_FILE)}

MOST_COPIES = 1000
CLIPS_TRIED = 48  # a recipe leaves some clips as they are
LONGEST_SECONDS = 15  # of a clip in a report


def preview(spec: Spec, out: Path) -> None:
    outputs.check(out.parent, [out.name])
    setup, parts = _load(spec)
    if not setup.augmentations(parts):
        raise InputError("no augmentation is on: add one, such as noise=white, or base=recipe.yaml")
    with TemporaryDirectory() as folder:
        page = Path(folder, "page.html")
        for warning in previewing.write_page(setup.corpus, setup.transforms(parts, spec.seed), page):
            log.warning(warning)
        outputs.write(out.parent, {out.name: page.read_bytes()})


def export(spec: Spec, out: Path, *, copies: int, three_speeds: bool) -> int:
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
            log.warning("%s works on features, so it is not in the audio files.", step.name)
    return previewing.export(setup.corpus, [Compose(chain, seed=spec.seed) for chain in chains], out)


def samples(run: RunRecord, most: int) -> list[Sample]:
    """Training clips that the run's augmentations change, before and after."""
    setup = load_setup(SetupSpec.from_config(run.config))  # unlike a replay, this need not be what the run heard
    split, rate = setup.corpus.splits["train"], setup.corpus.sample_rate
    chosen = np.random.default_rng(0).permutation(len(split))[:CLIPS_TRIED]
    names, transforms = [split.clips[index].name for index in chosen], setup.transforms(run.parts, seed=0).waveform
    before = split.batch(chosen)
    after = transforms(before)

    def sample(row: int) -> Sample:
        changes = drawn.in_words(transforms, after, row, rate, [Path(name).name for name in names])
        words = "; ".join(f"{step}: {phrase}" for step, phrase in changes.items())
        return Sample(Path(names[row]).name, words, _wav(before, row), _wav(after, row))

    return list(islice((each for each in map(sample, range(len(chosen))) if each.before != each.after), most))


def played(run: RunRecord, condition: str, row: int) -> tuple[str, bytes, bytes]:
    """A probed clip's name, and its audio before and after the stress of that condition."""
    corpus = load_corpus(SetupSpec.from_config(run.config))
    if corpus.fingerprint != run.data:
        raise InputError("the clips have changed since this probe: probe them again")
    split = corpus.splits[run.split]
    [part] = (part for part in run.stresses or () if part["option"] == condition)
    before = split.batch([row])
    return Path(split.clips[row].name).name, _wav(before, 0), _wav(stress_of(part, run.seed)(before), 0)


def _wav(batch: Batch, row: int) -> bytes:
    file, samples = io.BytesIO(), batch.unpadded(row)[..., : int(LONGEST_SECONDS * batch.sample_rate)]
    soundfile.write(file, samples.clamp(-1, 1).numpy().T, round(batch.sample_rate), format="WAV", subtype="PCM_16")
    return file.getvalue()


def replay(name: str, arm: str, out: Path, *, seed: int | None, epoch: int, example: int) -> list[Path]:
    """Write the audio, and the model's input beside it. Returns both paths."""
    if out.suffix.lower() == ".npy" or not out.name:
        raise InputError(f"--out names the audio, as in replay.wav, and {out} cannot hold it")
    store = Store(create=False)
    run = _find_run(store, name, arm, seed)
    setup = setup_of(run)
    draws, transforms = store.read(run, "draws.parquet"), setup.transforms(run.parts, run.seed)
    audio, features = replay_draws(draws, setup.corpus, transforms, epoch=epoch, example=example)
    sound, array = io.BytesIO(), io.BytesIO()
    samples = audio.unpadded(0).numpy().T
    soundfile.write(sound, samples, setup.corpus.sample_rate, subtype="FLOAT", format="WAV")
    np.save(array, features.unpadded(0).numpy())
    return outputs.write(out.parent, {out.name: sound.getvalue(), out.with_suffix(".npy").name: array.getvalue()})


def _find_run(store: Store, name: str, arm: str, seed: int | None) -> RunRecord:
    """The newest run of an arm, or of `recipe`, `default` or `searched`. Without a seed, one with the lowest."""
    runs = [run for run in store.runs(name) if run.status == "finished" and run.trains]
    if not runs:
        raise InputError(f"{name} has no finished run that trained; `ablate report` lists the names")
    finalists = {BASELINE: BASELINE}
    if arm in RECIPE_FILES:
        result = summarise(StoredRuns(store, name), stored_plan(store, name), store.runs(name), Path())
        if (run := result.run_of(RECIPE_FILES[arm])) is None:
            raise InputError(f"{name} has no {arm} arm: name one of its arms")
        finalists[arm] = run.arm
    candidates = Candidates(part for run in runs for part in run.parts)  # as the report of single runs names them
    by_name: dict[str, dict[int, RunRecord]] = {}
    # The last one wins: a confirmation's seed may also have served a fold, and a study's first seed the pilot.
    for run in sorted(runs, key=lambda run: (not _is_brief(run), run.split == "test")):
        roles = [role for role, its_arm in finalists.items() if its_arm == run.arm]
        for label in (run.arm, candidates.arm_with(run.parts).name, *roles):
            by_name.setdefault(label, {})[run.seed] = run
    if arm not in by_name:
        raise InputError(f"{name} has no run of {arm}; {nearest(arm, by_name)}")
    if seed is not None and seed not in by_name[arm]:
        raise InputError(f"{name} has no run {arm} --seed {seed}; its seeds are {listing(sorted(by_name[arm]))}")
    first = min(by_name[arm].values(), key=lambda run: (_is_brief(run), run.seed))
    return first if seed is None else by_name[arm][seed]


def _is_brief(run: RunRecord) -> bool:
    """Whether it may have fewer epochs than the arm's other runs."""
    return bool(run.parent) or run.params.get("role") == PILOT


def _load(spec: Spec) -> tuple[Setup, list[PartRecord]]:
    parts = [identify(part) for part in with_site_measured(spec).parts]
    setup = load_setup(spec.setup)
    for warning in setup.warnings_of(parts):
        log.warning(warning)
    return setup, parts
