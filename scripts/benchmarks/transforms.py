"""Time each transform beside the fastest peer that has it, and print a Markdown table."""

import argparse
import os
import random
import statistics
import tempfile
import time
import tracemalloc
import warnings
from dataclasses import dataclass
from functools import partial
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")  # read at import

import numpy as np
import torch
from peers import RATE, Row, Runner, build_rows

from ablate import augment
from ablate.augment.signal.sources import Recordings
from ablate.data.audio.synthesis import speech

SECONDS_PER_CELL = 1.0
LEAST_ROUNDS = 3


@dataclass(frozen=True)
class Shape:
    title: str
    clips: int
    seconds: float
    per_call: int


SHAPES = (
    Shape("32 clips of 4 s", 32, 4, 32),
    Shape("one clip a call", 8, 4, 1),
    Shape("4 clips of 40 s", 4, 40, 4),
    Shape("32 clips of 0.5 s", 32, 0.5, 32),
)


def cpu_ms(runner: Runner, calls: list[np.ndarray]) -> float:
    """Milliseconds of CPU time a call."""
    start = time.process_time()
    for clips in calls:
        runner(clips)
    return (time.process_time() - start) * 1000 / len(calls)


def compare(row: Row, clips: np.ndarray, per_call: int) -> tuple[float, str, float]:
    """Our median time, and the fastest peer with its median time. The sides take turns, so that load hits all alike."""
    calls = np.split(clips, len(clips) // per_call)
    rate = RATE if row.ours.domain == "waveform" else 100

    def ours(given: np.ndarray) -> np.ndarray:
        return row.ours(given[0] if per_call == 1 else given, rate, channel_axis=-2 if row.is_stereo else "auto")

    warm_until = time.process_time() + SECONDS_PER_CELL / 4
    while time.process_time() < warm_until:
        cpu_ms(ours, calls)

    # A short trial, which also warms the peers, spares the rounds those that are far behind.
    sample = [clips[: min(per_call, max(16 * RATE // clips[0].size, 1))]]
    trial = {name: min(cpu_ms(peer, sample) for _ in range(3)) for name, peer in row.peers.items()}
    runners = {name: peer for name, peer in row.peers.items() if trial[name] < 1.5 * min(trial.values()) + 2}
    runners["ablate"] = ours

    times: dict[str, list[float]] = {name: [] for name in runners}
    until = time.process_time() + SECONDS_PER_CELL
    while len(times["ablate"]) < LEAST_ROUNDS or time.process_time() < until:
        for name in random.sample(list(runners), len(runners)):
            times[name].append(cpu_ms(runners[name], calls))
    medians = {name: statistics.median(values) for name, values in times.items()}
    our_ms = medians.pop("ablate")
    fastest = min(medians, key=medians.__getitem__)
    return our_ms, fastest, medians[fastest]


def pitch_cliff() -> str:
    """Each step is timed on its first call, which also builds its filter."""
    clip = speech(5, 44100).astype(np.float32)
    augment.Pitch(0.5)(clip, 44100)
    times = [cpu_ms(partial(augment.Pitch(step), sample_rate=44100), [clip]) for step in range(-12, 13)]
    slowest, median = max(times), statistics.median(times)
    return (
        f"Pitch on 5 s at 44.1 kHz, each step from -12 to 12 semitones: the slowest takes {slowest / median:.1f} "
        f"times the median ({slowest:.0f} / {median:.0f} ms)."
    )


def noise_memory(row: Row, clips: np.ndarray) -> str:
    """Enough draws to pass through several times what the transform may keep."""
    tracemalloc.start()
    for _ in range(50):
        row.ours(clips, RATE)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return f"Noise from six hours of files, in 50 batches of 32 clips of 4 s: at most {peak / 1e6:.0f} MB is held."


def figure(value: float) -> str:
    return np.format_float_positional(value, precision=2, fractional=False, trim="-")


def load_speech(folder: Path | None, seconds: int) -> np.ndarray:
    if folder is None:
        return np.concatenate([speech(4, RATE, seed) for seed in range(seconds // 4)]).astype(np.float32)
    recordings = Recordings(folder)
    parts: list[np.ndarray] = []
    for name in recordings.pick(np.random.default_rng(0).random(100 * seconds)):
        if sum(map(len, parts)) < seconds * RATE:
            parts.append(recordings[name].mono(RATE, 0))
    return np.resize(np.concatenate(parts), seconds * RATE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help="rows of the table to time, such as pitch or chain (default: all)")
    parser.add_argument("--speech", type=Path, help="a folder of speech, in place of the synthetic kind")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    # Once glibc has freed a large block it keeps smaller ones, which spares the peers page faults in the first rows.
    np.empty(31 * 2**20, dtype=np.uint8)

    with tempfile.TemporaryDirectory() as folder:
        rows = build_rows(Path(folder), arguments.rows)
        if unknown := [name for name in arguments.rows if name not in rows]:
            parser.error(f"no row is named {unknown[0]}: choose from {', '.join(rows)}")
        try:
            audio = load_speech(arguments.speech, max(round(shape.clips * shape.seconds) for shape in SHAPES))
        except (ValueError, FileNotFoundError) as error:
            parser.error(str(error))

        print(f"| transform | fastest peer | {' | '.join(shape.title for shape in SHAPES)} |")
        print("|---" * (2 + len(SHAPES)) + "|")
        for name in arguments.rows or rows:
            peers, cells = [], []
            for shape in SHAPES:
                if rows[name].is_slow and shape.clips * shape.seconds > 60:
                    cells.append("not timed")
                    continue
                clips = audio[: round(shape.clips * shape.seconds * RATE)].reshape(shape.clips, -1)
                if rows[name].is_stereo:  # a second microphone, a little farther away
                    clips = np.stack([clips, 0.7 * np.roll(clips, 4, axis=1)], axis=1)
                if rows[name].ours.domain == "features":
                    clips = augment.LogMel(RATE)(clips, RATE)
                our_ms, peer, peer_ms = compare(rows[name], clips, shape.per_call)
                peers.append(peer.partition(" (")[0])
                cells.append(f"**{figure(peer_ms / our_ms)}x** ({figure(our_ms)} / {figure(peer_ms)})")
            named = "; ".join(dict.fromkeys(peers))
            print(f"| {name} | {named} | {' | '.join(cells)} |", flush=True)
        if "pitch" in (arguments.rows or rows):
            print(f"\n{pitch_cliff()}")
        if "six-hours" in (arguments.rows or rows):
            print(f"\n{noise_memory(rows['six-hours'], audio[: 128 * RATE].reshape(32, -1))}")


if __name__ == "__main__":
    main()
