"""python scripts/mixtures.py ESC10_INDEX FOLDER: a tagging corpus, mixed from ESC-10's clips (see docs/tasks.md).

A mixture holds one to three clips of different classes, all from one fold, so no recording is in two splits.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

PER_FOLD, MOST_SOUNDS = 160, 3
SECONDS, SAMPLE_RATE = 5, 16_000
LEVELS_DB = (-32, -20)  # of each sound's RMS


def sound(path: Path, random: np.random.Generator) -> np.ndarray:
    """The clip at a random level, and turned in time: most of ESC-10's sounds start in their first second."""
    audio, rate = soundfile.read(path, frames=SECONDS * SAMPLE_RATE, fill_value=0)
    if rate != SAMPLE_RATE or audio.ndim > 1:
        raise SystemExit(f"{path} must be mono, at {SAMPLE_RATE} Hz")
    return np.roll(audio, random.integers(len(audio))) * 10 ** (random.uniform(*LEVELS_DB) / 20) / audio.std()


def mix(index: Path, folder: Path) -> None:
    (folder / "audio").mkdir(parents=True)
    random, rows = np.random.default_rng(0), []
    for fold, clips in pd.read_csv(index).groupby("fold"):
        paths = clips.groupby("label")["path"].agg(list)
        for number in range(PER_FOLD):
            tags = random.choice(paths.index, random.integers(1, MOST_SOUNDS + 1), replace=False)
            audio = np.sum([sound(index.parent / random.choice(paths[tag]), random) for tag in tags], axis=0)
            path = f"audio/{fold}-{number}.flac"
            soundfile.write(folder / path, audio / max(1, np.abs(audio).max()), SAMPLE_RATE)
            rows.append({"path": path, "tags": ",".join(tags), "fold": fold})
    pd.DataFrame(rows).to_csv(folder / "index.csv", index=False)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("index", type=Path, help="a table with the columns path, label and fold")
    parser.add_argument("folder", type=Path, help="a new folder, for index.csv and the audio")
    mix(**vars(parser.parse_args()))
