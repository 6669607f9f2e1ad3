"""Whisper, wav2vec2 and AST: each family's front end, and how to run it on a clip of its own length.

All three would otherwise pad to a fixed length or hear their padding, so their modules are called one by one.
That also passes by their built-in SpecAugment, which would augment the baseline.
"""

import math
from collections.abc import Iterable
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from ablate.augment import Standardize, Transform, pad
from ablate.models.front_ends import AstLogMel, Samples, StandardizedSamples, WhisperLogMel
from ablate.models.packing import of_like_length, through_layers


class Family(nn.Module):
    """Made from the model that transformers' AutoModel loads. It keeps the encoder alone."""

    unused: ClassVar[tuple[str, ...]] = ()  # how the names of the weights that a checkpoint may lack begin
    reads_waveform: ClassVar[bool] = False

    model: Any
    layers: Iterable[nn.Module]
    stride: float  # the front end's frames for each frame of output
    longest: int  # frames that `forward` takes at once

    @staticmethod
    def front_end(sample_rate: int, config: dict[str, Any], extractor: dict[str, Any]) -> list[Transform]:
        """For audio at `sample_rate`, from the checkpoint's config.json and preprocessor_config.json."""
        raise NotImplementedError

    def below_layers(self) -> Iterable[nn.Module]:
        raise NotImplementedError

    def embed(self, features: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """What comes before the masks."""
        return features, lengths

    def forward(self, features: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """From zero-padded input of at most `longest` frames."""
        raise NotImplementedError


class Whisper(Family):
    unused = ("decoder.",)

    def __init__(self, model: Any, bins: int) -> None:
        super().__init__()
        self.model, self.layers = model.encoder, list(model.encoder.layers)
        self.model.embed_positions.requires_grad_(False)  # sinusoids
        self.stride, self.longest = 2, 2 * model.config.max_source_positions

    @staticmethod
    def front_end(sample_rate: int, config: dict[str, Any], extractor: dict[str, Any]) -> list[Transform]:
        rate = extractor.get("sampling_rate", 16000)
        window, hop = 1000 * extractor.get("n_fft", 400) / rate, 1000 * extractor.get("hop_length", 160) / rate
        return [WhisperLogMel(sample_rate, config.get("num_mel_bins", 80), window, hop, rate)]

    def below_layers(self) -> Iterable[nn.Module]:
        return self.model.conv1, self.model.conv2

    def forward(self, features: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        hidden = functional.gelu(self.model.conv1(features.transpose(1, 2)))
        hidden = functional.gelu(self.model.conv2(hidden * _valid(lengths, hidden.shape[2])[:, None])).transpose(1, 2)
        hidden = (hidden + self.model.embed_positions.weight[: hidden.shape[1]]).contiguous()
        hidden, lengths = functional.dropout(hidden, self.model.dropout, self.training), (lengths + 1) // 2
        return self.model.layer_norm(through_layers(self.layers, hidden, _valid(lengths, hidden.shape[1]))), lengths


class Wav2Vec2(Family):
    """HuBERT and WavLM too. Their convolutions stay frozen, as is usual when they are fine-tuned."""

    unused = ("masked_spec_embed", "adapter.")
    reads_waveform = True

    def __init__(self, model: Any, bins: int) -> None:
        super().__init__()
        self.model, self.layers = model, list(model.encoder.layers)
        model.feature_extractor._freeze_parameters()
        kernels, strides = model.config.conv_kernel, model.config.conv_stride
        self.fewest_samples = 1 + sum((kernel - 1) * math.prod(strides[:at]) for at, kernel in enumerate(kernels))
        self.stride, self.longest = math.prod(strides) / bins, 1500  # 30 s; attention grows with the square

    @staticmethod
    def front_end(sample_rate: int, config: dict[str, Any], extractor: dict[str, Any]) -> list[Transform]:
        rate = extractor.get("sampling_rate", 16000)
        samples = StandardizedSamples if extractor.get("do_normalize", True) else Samples
        return [samples(sample_rate, rate // 100, 10, 10, rate)]

    def below_layers(self) -> Iterable[nn.Module]:
        return self.model.feature_projection, self.model.encoder.pos_conv_embed

    def embed(self, features: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        clips = [rows[:length].flatten() for rows, length in zip(features, lengths.tolist(), strict=True)]
        clips = [functional.pad(clip, (0, max(self.fewest_samples - len(clip), 0))) for clip in clips]
        # One by one, since the first convolution may be normalised over time, padding included.
        convolved, counts = pad([self.model.feature_extractor(clip[None])[0].T for clip in clips])
        projected = self.model.feature_projection(convolved)
        return projected[0] if isinstance(projected, tuple) else projected, lengths.new_tensor(counts)

    def forward(self, features: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        # Its positions come from a convolution or from distances, so clips cannot share a row.
        encoded = torch.zeros_like(features)
        for group in of_like_length(lengths):
            longest = int(lengths[group].max())
            valid = _valid(lengths[group], longest)
            encoded[group, :longest] = self.model.encoder(features[group, :longest], attention_mask=valid)[0]
        return encoded, lengths


class Ast(Family):
    """The Audio Spectrogram Transformer. A frame of output is the mean of the patches at one time."""

    def __init__(self, model: Any, bins: int) -> None:
        super().__init__()
        self.model, self.layers = model, list(model.layers)
        self.bands, times = model.embeddings.get_shape(model.config)
        self.stride = model.config.time_stride
        self.longest = times * model.config.time_stride

    @staticmethod
    def front_end(sample_rate: int, config: dict[str, Any], extractor: dict[str, Any]) -> list[Transform]:
        log_mel = AstLogMel(sample_rate, config.get("num_mel_bins", 128), 25, 10, extractor.get("sampling_rate", 16000))
        mean, std = extractor.get("mean", -4.2677393), extractor.get("std", 4.5689974)  # AudioSet's
        return [log_mel, Standardize([mean], [2 * std])] if extractor.get("do_normalize", True) else [log_mel]

    def below_layers(self) -> Iterable[nn.Module]:
        return [self.model.embeddings]

    def forward(self, features: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        embeddings, stride = self.model.embeddings, int(self.stride)
        lengths, times = -(-lengths // stride), -(-features.shape[1] // stride)
        missing = (times - 1) * stride + self.model.config.patch_size - features.shape[1]
        patches = embeddings.patch_embeddings(functional.pad(features, (0, 0, 0, missing)))
        positions = embeddings.position_embeddings
        tokens = torch.cat([embeddings.cls_token, embeddings.distillation_token], 1) + positions[:, :2]
        patches = patches + positions[:, 2:].unflatten(1, (self.bands, -1))[:, :, :times].flatten(1, 2)
        hidden = embeddings.dropout(torch.cat([tokens.expand(len(patches), -1, -1), patches], 1))
        valid = functional.pad(_valid(lengths, times).repeat(1, self.bands), (2, 0), value=True)
        hidden = through_layers(self.layers, hidden, valid)
        return self.model.layernorm(hidden[:, 2:]).unflatten(1, (self.bands, times)).mean(1), lengths


# By the `model_type` of a config.json.
FAMILIES: dict[str, type[Family]] = {
    "whisper": Whisper,
    "wav2vec2": Wav2Vec2,
    "hubert": Wav2Vec2,
    "wavlm": Wav2Vec2,
    "audio-spectrogram-transformer": Ast,
}


def _valid(lengths: Tensor, frames: int) -> Tensor:
    return torch.arange(frames, device=lengths.device) < lengths[:, None]
