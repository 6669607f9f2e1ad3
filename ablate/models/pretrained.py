"""A pretrained encoder from transformers or timm, and the way in which it is fine-tuned."""

import math
from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any, Self

import torch
from torch import Tensor, nn

from ablate.augment import pad
from ablate.errors import InputError
from ablate.models.checkpoint import Checkpoint
from ablate.models.image import ImageModel

Step = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]  # frames and lengths, to the same


class PretrainedEncoder(nn.Module):
    """The encoder of a Whisper, wav2vec2, HuBERT, WavLM or AST model, or an image model from timm.

    An image model reads `LogMel`, and the others their own front end.
    A clip that is longer than the model takes is encoded in pieces.

    Args:
        name: on the Hugging Face Hub, or a folder that `save_pretrained` or timm's `save_for_hf` wrote.
        revision: a branch, tag or commit on the hub.
        freeze: `all`, or the number of lower layers that stay as they are, along with what lies below them.
        zoom: for an image model, the picture's pixels for each bin and for each frame; by default 1 and 2.

    Example:
        >>> import torch, transformers
        >>> from ablate.models import PretrainedEncoder
        >>> config = transformers.ASTConfig(hidden_size=12, intermediate_size=12, num_hidden_layers=2)
        >>> transformers.ASTModel(config).save_pretrained("tiny")
        >>> _ = transformers.ASTFeatureExtractor().save_pretrained("tiny")
        >>> frames, lengths = PretrainedEncoder("tiny", freeze=1)(torch.randn(2, 100, 128), torch.tensor([100, 60]))
        >>> frames.shape, lengths
        (torch.Size([2, 10, 12]), tensor([10, 6]))
    """

    ignores_padding = True

    def __init__(
        self, name: str, revision: str | None = None, freeze: int | str = 0, zoom: Sequence[int] | None = None
    ) -> None:
        super().__init__()
        self.family = Checkpoint.find(name, revision).load()
        if zoom is not None:
            if not isinstance(self.family, ImageModel):
                raise InputError(f"model.zoom is for timm's image models, and {name} is none: leave it out")
            self.family.set_zoom(zoom)
        self.frame_stride = self.family.stride
        self.is_frozen, layers = _is_all(freeze), list(self.family.layers)
        if self.is_frozen:
            self.requires_grad_(False)
        elif not isinstance(freeze, int) or not 0 <= freeze <= len(layers):
            raise InputError(f"model.freeze must be all, or 0 to {len(layers)} layers of {name}, not {freeze!r}")
        elif freeze:
            for module in (*self.family.below_layers(), *layers[:freeze]):
                module.requires_grad_(False)
        self.train()

    def train(self, mode: bool = True) -> Self:
        return super().train(mode and not self.is_frozen)

    def split_at_masks(self) -> tuple[Step, Step] | None:
        """A waveform has no bins to mask, so masks go where the model's own SpecAugment would put them."""
        return (self.family.embed, self._encode) if self.family.reads_waveform else None

    def forward(self, features: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        return self._encode(*self.family.embed(features, lengths))

    def _encode(self, features: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        clips = [self.family.pieces(clip[:size]) for clip, size in zip(features, lengths.tolist(), strict=True)]
        padded, sizes = pad([piece for clip in clips for piece in clip])
        frames, counts = self.family(padded, lengths.new_tensor(sizes))
        in_order = (piece[:count] for piece, count in zip(frames, counts.tolist(), strict=True))
        padded, sizes = pad([torch.cat(list(islice(in_order, len(clip)))) for clip in clips])
        return padded, lengths.new_tensor(sizes)


def fine_tuning(checkpoint: Checkpoint, freeze: object, epochs: int) -> dict[str, Any]:
    """The `train` settings that take the place of a task's, which trains from scratch for `epochs`."""
    if checkpoint.family is ImageModel:  # it has never heard audio, so it needs all the epochs
        return {"epochs": epochs, "batch_size": 32, "learning_rate": 1e-3, "weight_decay": 0.01}
    # 2e-4 for whisper-tiny, 5e-5 for the base models of 768 channels, and 2e-5 for whisper-large.
    rate = 1e-3 if _is_all(freeze) else min(float(f"{2e-4 * (384 / checkpoint.width) ** 2:.0e}"), 1e-3)
    return {"epochs": math.ceil(epochs / 4), "batch_size": 16, "learning_rate": rate, "weight_decay": 0.01}


def _is_all(freeze: object) -> bool:
    return freeze is True or freeze == "all"
