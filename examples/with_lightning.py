"""Lightning: the loader's workers augment the audio, and the model's masks turn themselves off in validation."""

from functools import partial

import lightning
import torch
from torch import nn
from torch.utils.data import DataLoader

from ablate.augment import Batch, Compose, LogMel, Noise, Reverb, Shift, SpecAugment, Standardize, pad

RATE, CLASSES = 8000, 4


def load_clips(count):
    """Stands in for your data set: tones of several lengths, labelled by their pitch."""
    times = [torch.arange(2000 + 10 * row) / RATE for row in range(count)]
    return [(torch.sin(2000 * (1 + row % CLASSES) * time) / 8, row % CLASSES) for row, time in enumerate(times)]


def collate(augment, examples):
    clips, labels = zip(*examples, strict=True)
    audio, lengths = pad(clips)
    return augment(Batch(audio, RATE, lengths, labels=torch.eye(CLASSES)[list(labels)]))


class Classifier(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.features = Compose([LogMel(RATE, 40), Standardize([-8], [4]), SpecAugment.preset("scaled")], seed=0)
        self.layers = nn.Sequential(nn.Linear(40, 64), nn.ReLU(), nn.Linear(64, CLASSES))

    def forward(self, audio):
        features = self.features(audio)  # Lightning has moved the Batch to the device
        valid = features.valid()
        return (self.layers(features.data) * valid).sum(1) / valid.sum(1)

    def training_step(self, batch):
        return nn.functional.cross_entropy(self(batch), batch.labels)

    def validation_step(self, batch):
        self.log("accuracy", (self(batch).argmax(1) == batch.labels.argmax(1)).float().mean(), batch_size=len(batch))

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), lr=0.01)


if __name__ == "__main__":
    lightning.seed_everything(0, workers=True)
    augment = Compose([Shift(), Reverb(p=0.3), Noise(p=0.6)], seed=0)  # or Compose.load("recipe.yaml").waveform
    train = DataLoader(load_clips(128), 16, shuffle=True, num_workers=2, collate_fn=partial(collate, augment))
    valid = DataLoader(load_clips(32), 16, collate_fn=partial(collate, partial(augment, train=False)))
    trainer = lightning.Trainer(max_epochs=3, devices=1, logger=False, enable_checkpointing=False)
    trainer.fit(Classifier(), train, valid)
    print(f"validation accuracy: {trainer.callback_metrics['accuracy']:.2f}")
