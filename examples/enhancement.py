"""A denoiser, whose clean targets follow the recipe's moves and escape its corruptions.

ablate tune data=none candidates=[noise,speed,gain] target=street \
  trainer.command='python examples/enhancement.py --recipe {recipe} --seed {seed} --split {split}'
"""

import argparse
import json

import torch
from torch import nn

from ablate.augment import Batch, Compose, Noise

RATE = 8000
parser = argparse.ArgumentParser()
parser.add_argument("--recipe", required=True)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--split", default="valid")
options = parser.parse_args()


def load_clips(split):
    """Stands in for your clean recordings: chords of three tones."""
    random = torch.Generator().manual_seed(["train", "valid", "test"].index(split))
    hertz = 200 + 3000 * torch.rand(64, 3, 1, generator=random)
    return 0.1 * torch.sin(2 * torch.pi * hertz * torch.arange(RATE // 4) / RATE).sum(1)


def enhance(audio):
    spectrum = torch.stft(audio, 128, 64, window=torch.hann_window(128), return_complex=True)
    mask = model((spectrum.abs() + 0.01).log()[..., None])[..., 0]
    return torch.istft(spectrum * mask, 128, 64, window=torch.hann_window(128), length=audio.shape[1])


def si_sdr(estimate, target):
    scaled = target * (estimate * target).sum(1, keepdim=True) / target.square().sum(1, keepdim=True)
    return 10 * (scaled.square().sum(1) / (estimate - scaled).square().sum(1)).log10().mean()


torch.manual_seed(options.seed)
recipe, clean = Compose.load(options.recipe), load_clips("train")
model = nn.Sequential(nn.Linear(1, 4), nn.Tanh(), nn.Linear(4, 1), nn.Sigmoid())
optimizer = torch.optim.Adam(model.parameters(), lr=0.1)
for epoch in range(10):
    for rows in torch.randperm(len(clean)).split(16):
        batch = recipe.waveform(Batch(clean[rows], RATE, targets=clean[rows], ids=rows, epoch=epoch))
        optimizer.zero_grad()
        nn.functional.mse_loss(enhance(batch.data) * batch.valid(), batch.targets).backward()
        optimizer.step()

clean = load_clips(options.split)
street = Noise(snr_db=5, color="pink", seed=0)(clean, RATE)  # the same in every run
print(json.dumps({"street": {"si_sdr": si_sdr(enhance(street), clean).item()}}))
