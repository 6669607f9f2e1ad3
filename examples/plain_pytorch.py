"""A plain PyTorch loop, with its own data, features and metric.

ablate study data=none noise=white freqmask=scaled target=street \
  trainer.command='python examples/plain_pytorch.py --recipe {recipe} --seed {seed} --split {split}'
"""

import argparse
import json

import torch
from torch import nn

from ablate.augment import Compose

RATE, CLASSES = 8000, 8


def load_clips(split):
    """Stands in for your data: tones, labelled by their pitch."""
    random = torch.Generator().manual_seed(["train", "valid", "test"].index(split))
    labels = torch.arange(256) % CLASSES
    hertz = 300 + 200 * (labels + 0.8 * torch.rand(256, generator=random))
    return 0.1 * torch.sin(2 * torch.pi * hertz[:, None] * torch.arange(RATE // 4) / RATE), labels


def features_of(audio):
    """As (batch, frames, bins)."""
    spectrum = torch.stft(audio, 128, 80, window=torch.hann_window(128), return_complex=True)
    return (spectrum.abs() + 0.01).log().mT


parser = argparse.ArgumentParser()
parser.add_argument("--recipe", required=True)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--split", default="valid")
parser.add_argument("--epochs", type=int, default=10)
options = parser.parse_args()

torch.manual_seed(options.seed)
recipe = Compose.load(options.recipe)
model = nn.Sequential(nn.Conv1d(65, 32, 3), nn.ReLU(), nn.AdaptiveAvgPool1d(1), nn.Flatten(), nn.Linear(32, CLASSES))
optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
audio, labels = load_clips("train")
for _ in range(options.epochs):
    for rows in torch.randperm(len(audio)).split(32):
        features = recipe.features(features_of(recipe.waveform(audio[rows], RATE)))
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(features.mT), labels[rows]).backward()
        optimizer.step()

audio, labels = load_clips(options.split)
street = 0.05 * torch.randn(audio.shape, generator=torch.Generator().manual_seed(0))  # the same in every run
scores = {}
for condition, clips in {"clean": audio, "street": audio + street}.items():
    scores[condition] = {"accuracy": (model(features_of(clips).mT).argmax(1) == labels).float().mean().item()}
print(json.dumps(scores))
