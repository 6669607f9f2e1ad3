"""Hugging Face's Trainer, on a tiny Audio Spectrogram Transformer. It needs transformers and accelerate.

ablate tune data=none \
  trainer.command='python examples/hugging_face.py --recipe {recipe} --seed {seed} --split {split} --out {out}'
"""

import argparse
import json

import torch
from transformers import ASTConfig, ASTFeatureExtractor, ASTForAudioClassification, Trainer, TrainingArguments, set_seed

from ablate.augment import Compose

RATE, CLASSES, BINS, FRAMES = 16000, 4, 32, 24


class Clips(torch.utils.data.Dataset):
    """Stands in for your data: tones, labelled by their pitch. Only the training split gets the recipe."""

    def __init__(self, split, recipe=None):
        random = torch.Generator().manual_seed(["train", "valid", "test"].index(split))
        self.labels = torch.arange(64) % CLASSES
        self.hertz = 300 + 400 * (self.labels + 0.8 * torch.rand(64, generator=random))
        self.recipe = recipe or Compose([])
        self.extractor = ASTFeatureExtractor(num_mel_bins=BINS, max_length=FRAMES)

    def __len__(self):
        return len(self.labels)

    def __getitem__(self, index):
        audio = 0.1 * torch.sin(2 * torch.pi * self.hertz[index] * torch.arange(RATE // 4) / RATE)
        audio = self.recipe.waveform(audio.numpy(), RATE)
        features = self.extractor(audio, sampling_rate=RATE, return_tensors="pt").input_values[0]
        # These are (frames, bins). Whisper's are (bins, frames): add time_axis=-1 for them.
        return {"input_values": self.recipe.features(features), "labels": self.labels[index]}


parser = argparse.ArgumentParser()
parser.add_argument("--recipe", required=True)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--split", default="valid")
parser.add_argument("--out", default="checkpoints")
options = parser.parse_args()

set_seed(options.seed)  # before the model is built
# For a real model, use from_pretrained. Whisper and wav2vec2 mask on their own: give them apply_spec_augment=False.
tiny = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
model = ASTForAudioClassification(ASTConfig(num_mel_bins=BINS, max_length=FRAMES, num_labels=CLASSES, **tiny))
trainer = Trainer(
    model,
    TrainingArguments(options.out, seed=options.seed, num_train_epochs=4, learning_rate=3e-3, report_to="none"),
    train_dataset=Clips("train", Compose.load(options.recipe)),
    compute_metrics=lambda scored: {"accuracy": (scored.predictions.argmax(1) == scored.label_ids).mean()},
)
trainer.train()
scores = trainer.evaluate(Clips(options.split))
print(json.dumps({"accuracy": scores["eval_accuracy"], "loss": scores["eval_loss"]}))
