"""Peak memory while reading a corpus and an epoch of its batches, beside a Dataset that opens each file as it goes."""

import argparse
import os
import resource
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import soundfile

RATE = 16000
CLIP_SECONDS = 4
BATCH_SIZE = 32

# torch is imported only in the measured processes, since a child's peak starts from its parent's size.


def ours(folder: Path) -> None:
    from ablate.data import load_files

    split = load_files(folder, kind="label").splits["train"]
    order = np.random.default_rng(0).permutation(len(split))
    for start in range(0, len(order), BATCH_SIZE):
        split.batch(order[start : start + BATCH_SIZE])


def by_hand(folder: Path) -> None:
    from torch.utils.data import DataLoader, Dataset

    files = sorted(folder.glob("*/*.wav"))

    class Clips(Dataset):
        def __len__(self) -> int:
            return len(files)

        def __getitem__(self, index: int) -> np.ndarray:
            return soundfile.read(files[index], dtype="float32")[0]

    for _ in DataLoader(Clips(), BATCH_SIZE, shuffle=True):
        pass


def peak_megabytes(read: Callable[[Path], None], folder: Path) -> float:
    """In a fresh process, so that each reader has a peak of its own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        pool.submit(read, folder).result()
        peak = pool.submit(resource.getrusage, resource.RUSAGE_SELF).result().ru_maxrss
    return peak * (1 if sys.platform == "darwin" else 1024) / 1e6


def write_corpus(folder: Path, clips: int) -> None:
    rng = np.random.default_rng(0)
    for number in range(clips):
        path = folder / f"class{number % 10}" / f"{number}.wav"
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, rng.integers(-8000, 8000, CLIP_SECONDS * RATE, dtype=np.int16), RATE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, nargs="+", default=[1, 10], help="each takes 350 MB of disk for a while")
    sizes = parser.parse_args().hours
    print(
        "| hours | clips | cache on disk, MB | peak memory, MB | `Dataset` by hand, MB | ratio |\n" + "|---" * 6 + "|"
    )
    for hours in sizes:
        with tempfile.TemporaryDirectory() as scratch:
            folder, home, clips = Path(scratch, "clips"), Path(scratch, "home"), round(hours * 3600 / CLIP_SECONDS)
            os.environ["ABLATE_HOME"] = str(home)
            write_corpus(folder, clips)
            peak, peer = peak_megabytes(ours, folder), peak_megabytes(by_hand, folder)
            disk = sum(file.stat().st_size for file in home.rglob("*")) / 1e6
        print(f"| {hours:g} | {clips:,} | {disk:,.0f} | {peak:,.0f} | {peer:,.0f} | {peak / peer:.2f} |", flush=True)


if __name__ == "__main__":
    main()
