"""Time and peak memory of loading a corpus and reading an epoch, beside a Dataset that opens each file as it goes."""

import argparse
import os
import resource
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from cores import watched

RATE = 8000
BATCH_SIZE = 32
FILE_SECONDS, WINDOW_SECONDS, ROW_SECONDS = 1, 10, 0.1
RECORDINGS = 5

Stretches = list[tuple[str, int, int]]  # for the peer: a file, the first sample, and how many

# Each measurement gets a process of its own, which starts with the imports done.
PROCESSES = get_context("forkserver")
PROCESSES.set_forkserver_preload(["ablate.data.readers.sources", "ablate.augment", "torch.utils.data"])


def ours(source: Path, kind: str, home: Path) -> None:
    from ablate.data import load_files

    os.environ["ABLATE_HOME"] = str(home)
    for split in load_files(source, kind=kind).splits.values():
        order = np.random.default_rng(0).permutation(len(split))
        for start in range(0, len(order), BATCH_SIZE):
            split.batch(order[start : start + BATCH_SIZE])


def by_hand(stretches: Stretches) -> None:
    from torch.utils.data import DataLoader, Dataset

    class Clips(Dataset):
        def __len__(self) -> int:
            return len(stretches)

        def __getitem__(self, index: int) -> np.ndarray:
            file, start, count = stretches[index]
            return soundfile.read(file, count, start, dtype="float32", fill_value=0)[0]

    for _ in DataLoader(Clips(), BATCH_SIZE, shuffle=True):
        pass


def cost(read: Callable[..., None], *arguments: Any) -> tuple[float, float]:
    """CPU seconds, and peak resident megabytes."""
    start = time.process_time()
    read(*arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return time.process_time() - start, peak * (1 if sys.platform == "darwin" else 1024) / 1e6


def compare(title: str, source: Path, kind: str, stretches: Stretches) -> None:
    home, costs = source.with_name("home"), []
    for job in [(ours, source, kind, home), (ours, source, kind, home), (by_hand, stretches)]:
        with ProcessPoolExecutor(1, PROCESSES) as pool:
            costs.append(pool.submit(cost, *job).result())
    shutil.rmtree(home)
    (first, peak), (again, _), (peer, peer_peak) = costs
    hours = sum(count for *_, count in stretches) / RATE / 3600
    times = f"{first:.1f} ({first / peer:.1f}×) | {again:.1f} ({again / peer:.1f}×)"
    print(f"| {title} | {hours:.3g} | {times} | {peak:,.0f} ({peak / peer_peak:.2f}×) |", flush=True)


def write_noise(path: Path, seconds: int, rng: np.random.Generator) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with soundfile.SoundFile(path, "w", RATE, 1, "PCM_16") as file:
        for start in range(0, seconds, 60):
            file.write(rng.integers(-8000, 8000, min(60, seconds - start) * RATE, dtype=np.int16))


def short_files(folder: Path, count: int, rng: np.random.Generator) -> None:
    files = [folder / "clips" / f"class{number % 10}" / f"{number}.wav" for number in range(count)]
    for file in files:
        write_noise(file, FILE_SECONDS, rng)
    stretches = [(str(file), 0, FILE_SECONDS * RATE) for file in files]
    compare(f"{count:,} files of {FILE_SECONDS} s", folder / "clips", "label", stretches)


def events(files: list[Path], seconds: int) -> None:
    """One every 20 seconds."""
    rows = [f"{file.name},bird{at % 7},{at + 9},{at + 11}" for file in files for at in range(0, seconds - 20, 20)]
    table = files[0].with_name("events.csv")
    table.write_text("\n".join(["path,label,onset,offset", *rows]))
    stretches = [
        (str(file), at * RATE, WINDOW_SECONDS * RATE) for file in files for at in range(0, seconds, WINDOW_SECONDS)
    ]
    compare(f"events in {len(files) * seconds / 3600:g} h of recordings", table, "events", stretches)


def worker(table: Path) -> float:
    """Peak megabytes of a worker that trains on those events for an epoch, at 16 kHz and with six augmentations."""
    recipe = ["speed=range", "pitch=two", "shift=zeros", "reverb=room", "noise=white", "gain=mild"]
    data = ["task=events", "data=manifest", f"data.path={table}", "data.sample_rate=16000", "conditions=null"]
    with tempfile.TemporaryDirectory() as folder:
        return watched(["train", "-m", *data, *recipe, "train.epochs=1", "hydra.launcher.n_jobs=2"], Path(folder))[1]


def segments(files: list[Path], seconds: int, count: int, rng: np.random.Generator) -> None:
    """Scattered over all the recordings, and listed in no order."""
    slots, length = round(seconds / ROW_SECONDS), round(ROW_SECONDS * RATE)
    places = [divmod(int(place), slots) for place in rng.choice(len(files) * slots, count, replace=False)]
    rows = [f"{files[file].name},class{slot % 10},{slot * ROW_SECONDS:.1f},{ROW_SECONDS}" for file, slot in places]
    table = files[0].with_name("segments.csv")
    table.write_text("\n".join(["path,label,offset,duration", *rows]))
    stretches = [(str(files[file]), slot * length, length) for file, slot in places]
    compare(f"{count:,} rows of {ROW_SECONDS} s in {len(files) * seconds / 3600:g} h", table, "label", stretches)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, nargs="*", default=[3000])
    parser.add_argument("--hours", type=float, nargs="*", default=[1, 10], help="each takes 500 MB of disk for a while")
    parser.add_argument("--rows", type=int, nargs="*", default=[10_000, 100_000], help="within the last of those hours")
    sizes, rng = parser.parse_args(), np.random.default_rng(0)
    print("| input | hours used | first time, CPU s | from the cache, CPU s | peak memory, MB |\n" + "|---" * 5 + "|")
    for count in sizes.files:
        with tempfile.TemporaryDirectory() as scratch:
            short_files(Path(scratch), count, rng)
    workers = []
    for hours in sizes.hours:
        with tempfile.TemporaryDirectory() as scratch:
            files = [Path(scratch, f"{number}.wav") for number in range(RECORDINGS)]
            seconds = round(hours * 3600 / RECORDINGS)
            for file in files:
                write_noise(file, seconds, rng)
            events(files, seconds)
            workers.append(f"{worker(files[0].with_name('events.csv')):,.0f} MB with {hours:g} h")
            for rows in sizes.rows if hours == sizes.hours[-1] else ():
                segments(files, seconds, rows, rng)
    print(f"\nA worker that trains on the events holds at most {', and '.join(workers)}.")


if __name__ == "__main__":
    main()
