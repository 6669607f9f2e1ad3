"""Time a training epoch on FSDD beside a hand-written loader, and print a Markdown table."""

import argparse
import os
import statistics
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")  # read at import

import audiomentations as am
import numpy as np
import soundfile
import torch
import torchaudio
import yaml
from torch.utils.data import DataLoader, Dataset

from ablate import augment
from ablate.augment.core.batch import pad
from ablate.data import Corpus, load_fsdd
from ablate.models import ConvEncoder
from ablate.tasks import Classify
from ablate.training.features import front_end
from ablate.training.loop import TrainingLoop
from ablate.training.network import Network
from ablate.training.settings import Settings

CONF = Path(__file__).parents[2] / "conf"
RATE, BINS = 8000, 40
SETTINGS = Settings(device="cpu")
OPTIONS = ("speed/range", "tempo/range", "pitch/two", "shift/zeros", "reverb/recordings", "noise/white", "gain/mild")


def config(name: str) -> dict[str, Any]:
    return yaml.safe_load((CONF / f"{name}.yaml").read_text())


ENCODER = partial(ConvEncoder, **{key: value for key, value in config("model/conv_clip").items() if key != "_target_"})


class Digits(Dataset):
    def __init__(self, files: list[Path], augmentation: am.Compose) -> None:
        self.files, self.augmentation = files, augmentation
        self.mel = torchaudio.transforms.MelSpectrogram(RATE, n_fft=256, win_length=200, hop_length=80, n_mels=BINS)

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
        audio, rate = soundfile.read(self.files[index], dtype="float32")
        log_mel = (self.mel(torch.from_numpy(self.augmentation(audio, rate))) + 1e-6).log()
        return (log_mel.T + 6) / 4, int(self.files[index].name[0])


def collate(items: list[tuple[torch.Tensor, int]]) -> augment.Batch:
    data, lengths = pad([features for features, _ in items])
    return augment.Batch(data, 100, lengths, labels=torch.eye(10)[[label for _, label in items]])


def by_hand(corpus: Corpus, files: list[Path], augmentation: am.Compose) -> Callable[[int], None]:
    """The same model, loss and optimiser as ours, so that only the way from file to batch differs."""
    loader = DataLoader(Digits(files, augmentation), SETTINGS.batch_size, shuffle=True, collate_fn=collate)
    model, no_masks = Network(Classify(corpus), ENCODER, BINS, SETTINGS).train(), augment.Compose([])
    optimizer = torch.optim.AdamW(model.parameters(), fused=True)

    def epoch(_: int) -> None:
        for batch in loader:
            optimizer.zero_grad()
            model.head.loss(model(batch, no_masks, train=True)).backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 5, foreach=True)
            optimizer.step()

    return epoch


def augmentations(rooms: Path, p: float | None) -> tuple[list[augment.Transform], am.Compose]:
    """Our shipped options, at their own `p` unless one is given, and audiomentations with the same ranges and `p`."""
    options = [config(name) | ({} if p is None else {"p": p}) for name in OPTIONS]
    speed, tempo, pitch, shift, reverb, noise, gain = options
    reverb["source"] = str(rooms)
    peer = [
        am.Resample(*(round(RATE / factor) for factor in reversed(speed["factor"])), p=speed["p"]),
        am.TimeStretch(*tempo["factor"], leave_length_unchanged=False, p=tempo["p"]),
        am.PitchShift(*pitch["semitones"], p=pitch["p"]),
        am.Shift(*shift["fraction"], rollover=False, fade_duration=0, p=shift["p"]),
        am.ApplyImpulseResponse(rooms, p=reverb["p"]),
        am.AddGaussianSNR(*noise["snr_db"], p=noise["p"]),
        am.Gain(*gain["gain_db"], p=gain["p"]),
    ]
    return [augment.from_config(option) for option in options], am.Compose(peer)


def seconds(work: Callable[..., Any], *arguments: Any) -> float:
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def measure(fsdd: Path, scratch: Path, epochs: int) -> None:
    os.environ["ABLATE_HOME"] = str(scratch / "home")
    rooms, generator = scratch / "rooms", np.random.default_rng(0)
    rooms.mkdir()
    for index in range(16):
        response = generator.normal(0, 0.1, RATE // 2) * np.logspace(0, -3, RATE // 2)
        soundfile.write(rooms / f"{index}.wav", response, RATE)
    corpus = load_fsdd(fsdd, kind="label", sample_rate=RATE)
    split, by_name = corpus.splits["train"], {file.name: file for file in fsdd.rglob("*.wav")}
    files, features = [by_name[clip.name] for clip in split.clips], front_end(corpus, BINS)
    rows = {
        "none": ([], am.Compose([])),
        "all seven, at the shipped p": augmentations(rooms, None),
        "all seven, at p=1": augmentations(rooms, 1),
    }

    print(f"CPU seconds for an epoch of {len(split):,} clips, the median of {epochs} after one to warm up.\n")
    print("| augmentation | ablate | by hand | ratio |\n|---|---|---|---|")
    for title, (ours, theirs) in rows.items():
        transforms = augment.Compose([*ours, *features], seed=0)
        run = TrainingLoop(Classify(corpus), split, transforms, ENCODER, 0, replace(SETTINGS, epochs=epochs + 1))
        sides = run.train_epoch, by_hand(corpus, files, theirs)
        _, *rounds = ([seconds(side, epoch) for side in sides] for epoch in range(epochs + 1))
        own, peer = map(statistics.median, zip(*rounds, strict=True))
        print(f"| {title} | {own:.2f} | {peer:.2f} | {peer / own:.1f}x |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fsdd", type=Path, required=True, help="the Free Spoken Digit Dataset")
    parser.add_argument("--epochs", type=int, default=5, help="timed epochs on each side, taken in turn")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")  # audiomentations has remarks on short clips
    with tempfile.TemporaryDirectory() as scratch:
        measure(arguments.fsdd.expanduser(), Path(scratch), arguments.epochs)
