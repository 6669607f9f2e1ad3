"""Time each transform beside the fastest peer that has it, and print a Markdown table."""

import argparse
import os
import random
import statistics
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")  # read at import

import audiomentations as am
import lhotse
import numpy as np
import soundfile
import torch
import torch_audiomentations as tam
import torchaudio

from ablate import augment
from ablate.data.synthesis import speech

RATE = 16000
SPEEDS = (0.9, 1.1)  # without 1.0, which every library skips
SECONDS_PER_CELL = 1.0
LEAST_ROUNDS = 3

# Transforms one batch, given as (clips, samples) or (clips, frames, bins).
Runner = Callable[[np.ndarray], Any]


@dataclass(frozen=True)
class Row:
    ours: augment.Transform
    peers: dict[str, Runner]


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


def clip_by_clip(*choices: Callable[[np.ndarray, int], Any]) -> Runner:
    """For a peer that takes one clip at a time. It is not charged for stacking the results."""
    return lambda clips: [random.choice(choices)(clip, RATE) for clip in clips]


def as_mono_channel(*choices: Callable[[np.ndarray, int], Any]) -> Runner:
    return lambda clips: clip_by_clip(*choices)(clips[:, None])


def batched(kind: type, *args: Any, **options: Any) -> Runner:
    """A transform of torch-audiomentations, with a draw per example."""
    transform = kind(*args, mode="per_example", p=1, sample_rate=RATE, output_type="tensor", **options)
    return lambda clips: transform(torch.from_numpy(clips)[:, None], RATE)


def on_tensors(transform: Callable[[torch.Tensor], Any]) -> Callable[..., Any]:
    return lambda array, *_: transform(torch.from_numpy(array))


def torchaudio_white_noise(clips: torch.Tensor) -> torch.Tensor:
    return torchaudio.functional.add_noise(clips, torch.randn_like(clips), torch.empty(len(clips)).uniform_(10, 25))


def torchaudio_reverb(responses: torch.Tensor, clips: torch.Tensor) -> torch.Tensor:
    return torchaudio.functional.fftconvolve(clips, responses[torch.randint(len(responses), (len(clips),))])


def torchaudio_tempo(clip: torch.Tensor) -> torch.Tensor:
    window = torch.hann_window(512)
    spectrogram = torch.stft(clip, 512, window=window, return_complex=True)
    advance = torch.linspace(0, torch.pi * 128, 257)[:, None]
    stretched = torchaudio.functional.phase_vocoder(spectrogram, random.uniform(0.8, 1.25), advance)
    return torch.istft(stretched, 512, window=window)


def write_sources(folder: Path) -> tuple[Path, Path]:
    """Eight noises of a minute and sixteen responses of 0.5 s, as WAV at the clips' rate: no peer has to resample."""
    generator = np.random.default_rng(0)
    for name, count, envelope in (("noise", 8, np.ones(60 * RATE)), ("rooms", 16, np.logspace(0, -3, RATE // 2))):
        (folder / name).mkdir()
        for index in range(count):
            soundfile.write(folder / name / f"{index}.wav", generator.normal(0, 0.1, len(envelope)) * envelope, RATE)
    return folder / "noise", folder / "rooms"


def build_rows(noise: Path, rooms: Path) -> dict[str, Row]:
    """Every peer gets the ranges of our defaults. Where it documents two methods, both are tried.

    torch-audiomentations has no part in reverb and recorded noise: it reads files through `torchaudio.info`, now gone.
    """
    methods = {"signalsmith": "signalsmith_stretch", "librosa": "librosa_phase_vocoder"}
    tempos = {m: am.TimeStretch(0.8, 1.25, leave_length_unchanged=False, method=methods[m], p=1) for m in methods}
    pitches = {m: am.PitchShift(-2, 2, method=methods[m], p=1) for m in methods}
    shift = am.Shift(-0.2, 0.2, rollover=False, fade_duration=0, p=1)
    reverb, recorded = am.ApplyImpulseResponse(rooms, p=1), am.AddBackgroundNoise(noise, 10, 25, p=1)
    gain = am.Gain(-3.09, 2.92, p=1)
    responses = torch.from_numpy(np.stack([soundfile.read(path, dtype="float32")[0] for path in rooms.iterdir()]))
    lhotse_rooms = [
        lhotse.augmentation.ReverbWithImpulseResponse(lhotse.Recording.from_file(path)) for path in rooms.iterdir()
    ]
    lhotse_masks = partial(lhotse.dataset.SpecAugment, num_frame_masks=2, max_frames_mask_fraction=1.0, p=1.0)

    rows = {
        "pitch": Row(
            augment.Pitch(),
            {f"audiomentations ({m})": clip_by_clip(pitches[m]) for m in methods}
            | {"torch-audiomentations": batched(tam.PitchShift, -2, 2)},
        ),
        "tempo": Row(
            augment.Tempo(),
            {f"audiomentations ({m})": clip_by_clip(tempos[m]) for m in methods}
            | {"torchaudio": clip_by_clip(on_tensors(torchaudio_tempo))},
        ),
        "reverb": Row(
            augment.Reverb(rooms),
            {
                "audiomentations": clip_by_clip(reverb),
                "lhotse": as_mono_channel(*lhotse_rooms),
                "torchaudio": on_tensors(partial(torchaudio_reverb, responses)),
            },
        ),
        "recorded-noise": Row(augment.Noise(source=noise), {"audiomentations": clip_by_clip(recorded)}),
        "white-noise": Row(
            augment.Noise(),
            {
                "audiomentations": clip_by_clip(am.AddGaussianSNR(10, 25, p=1)),
                "torch-audiomentations": batched(tam.AddColoredNoise, 10, 25, 0, 0),
                "torchaudio": on_tensors(torchaudio_white_noise),
            },
        ),
        "speed": Row(
            augment.Speed(augment.Choice(*SPEEDS)),
            {
                "lhotse": as_mono_channel(*map(lhotse.augmentation.Speed, SPEEDS)),
                "torchaudio": clip_by_clip(on_tensors(torchaudio.transforms.SpeedPerturbation(RATE, SPEEDS))),
            },
        ),
        "speed-range": Row(
            augment.Speed(), {"audiomentations": clip_by_clip(am.Resample(round(RATE / 1.1), round(RATE / 0.9), p=1))}
        ),
        "masks": Row(
            augment.SpecAugment(max_frames=0, time_width=(0, 100)),
            {
                "lhotse": on_tensors(lhotse_masks(time_warp_factor=None)),
                "torchaudio": on_tensors(
                    lambda x: torchaudio.transforms.SpecAugment(2, 100, 2, 27, zero_masking=True)(x.mT[:, None])
                ),
            },
        ),
        "ld": Row(augment.SpecAugment.preset("ld"), {"lhotse": on_tensors(lhotse_masks(time_warp_factor=80))}),
        "gain": Row(
            augment.Gain(),
            {"audiomentations": clip_by_clip(gain), "torch-audiomentations": batched(tam.Gain, -3.09, 2.92)},
        ),
        "shift": Row(
            augment.Shift(),
            {
                "audiomentations": clip_by_clip(shift),
                "torch-audiomentations": batched(tam.Shift, -0.2, 0.2, rollover=False),
            },
        ),
    }
    rows |= {f"{name}-copy": Row(rows[name].ours, {"a plain copy": np.copy}) for name in ("gain", "shift")}
    rows["chain"] = Row(
        augment.Compose([rows[name].ours for name in ("tempo", "pitch", "shift", "reverb", "recorded-noise", "gain")]),
        {
            f"audiomentations ({a}, {b})": clip_by_clip(am.Compose([tempo, pitch, shift, reverb, recorded, gain]))
            for a, tempo in tempos.items()
            for b, pitch in pitches.items()
        },
    )
    return rows


def cpu_ms(runner: Runner, calls: list[np.ndarray]) -> float:
    """Milliseconds of CPU time a call."""
    start = time.process_time()
    for clips in calls:
        runner(clips)
    return (time.process_time() - start) * 1000 / len(calls)


def compare(row: Row, clips: np.ndarray, per_call: int) -> tuple[float, str, float]:
    """Our median time, and the fastest peer with its median time. The sides take turns, so that load hits all alike."""
    calls = np.split(clips, len(clips) // per_call)
    ours = partial(row.ours, sample_rate=RATE if row.ours.domain == "waveform" else 100)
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


def figure(value: float) -> str:
    return np.format_float_positional(value, precision=2, fractional=False, trim="-")


def load_speech(folder: Path | None, seconds: int) -> np.ndarray:
    if folder is None:
        return np.concatenate([speech(4, RATE, seed) for seed in range(seconds // 4)]).astype(np.float32)
    recordings = augment.sources.Recordings(folder)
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
        rows = build_rows(*write_sources(Path(folder)))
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
                clips = audio[: round(shape.clips * shape.seconds * RATE)].reshape(shape.clips, -1)
                if rows[name].ours.domain == "features":
                    clips = augment.LogMel(RATE)(clips, RATE)
                our_ms, peer, peer_ms = compare(rows[name], clips, shape.per_call)
                peers.append(peer.partition(" (")[0])
                cells.append(f"**{figure(peer_ms / our_ms)}x** ({figure(our_ms)} / {figure(peer_ms)})")
            named = "; ".join(dict.fromkeys(peers))
            print(f"| {name} | {named} | {' | '.join(cells)} |", flush=True)
        if "pitch" in (arguments.rows or rows):
            print(f"\n{pitch_cliff()}")


if __name__ == "__main__":
    main()
