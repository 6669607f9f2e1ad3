"""Whisper, wav2vec2 and AST: each family's front end, and how to run it on a clip of its own length.

All three would otherwise pad to a fixed length or hear their padding, so their modules are called one by one.
That also passes by their built-in SpecAugment, which would augment the baseline.
"""

import math
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from ablate.augment import Standardize, Transform, pad
from ablate.models.front_ends import AstLogMel, Samples, StandardizedSamples, WhisperLogMel
from ablate.models.packing import of_like_length, through_layers

# Frames of a wav2vec2 model: 30 s and 2 minutes. Attention's memory grows with the square, and training keeps it all.
LONGEST_TO_LEARN_FROM, LONGEST_TO_ENCODE = 1500, 6000


class Family(nn.Module):
    """Made from the model that its library loads. It keeps the encoder alone."""

    library: ClassVar[str] = "transformers"
    brings_features: ClassVar[bool] = True  # or it reads our LogMel, and has no extractor
    extractor_class: ClassVar[str]  # its name in transformers
    bins_key: ClassVar[str | None] = None  # the extractor's name for the config's `num_mel_bins`
    unused: ClassVar[tuple[str, ...]] = ()  # how the names of the weights that a checkpoint may lack begin
    reads_waveform: ClassVar[bool] = False

    model: Any
    layers: Iterable[nn.Module]
    stride: float  # the front end's frames for each frame of output
    longest: int  # frames that `forward` takes at once
    overlap = 0  # frames at the end of so long a piece that only complete its output, and begin the next piece

    @staticmethod
    def front_end(sample_rate: int, extractor: Any) -> list[Transform]:
        """Return what does the work of transformers' feature extractor, for audio at `sample_rate`."""
        raise NotImplementedError

    def below_layers(self) -> Iterable[nn.Module]:
        raise NotImplementedError

    def embed(self, features: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """What comes before the masks."""
        return features, lengths

    def pieces(self, clip: Tensor) -> list[Tensor]:
        """Cut a clip's frames into what `forward` takes."""
        starts = range(0, max(len(clip) - self.overlap, 1), self.longest - self.overlap)
        return [clip[start : start + self.longest] for start in starts]

    def forward(self, features: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """From zero-padded input of at most `longest` frames."""
        raise NotImplementedError


class Whisper(Family):
    extractor_class, bins_key = "WhisperFeatureExtractor", "feature_size"
    unused = ("decoder.",)

    def __init__(self, model: Any, extractor: Any) -> None:
        super().__init__()
        self.model, self.layers = model.encoder, list(model.encoder.layers)
        self.model.embed_positions.requires_grad_(False)  # sinusoids
        self.stride, self.longest = 2, 2 * model.config.max_source_positions

    @staticmethod
    def front_end(sample_rate: int, extractor: Any) -> list[Transform]:
        rate = extractor.sampling_rate
        chunks = {"chunk_seconds": extractor.chunk_length, "silence": extractor.padding_value}
        window, hop = 1000 * extractor.n_fft / rate, 1000 * extractor.hop_length / rate
        return [WhisperLogMel(sample_rate, extractor.feature_size, window, hop, rate, **chunks)]

    def below_layers(self) -> Iterable[nn.Module]:
        return self.model.conv1, self.model.conv2

    def forward(self, features: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        hidden = functional.gelu(self.model.conv1(features.transpose(1, 2)))
        hidden = functional.gelu(self.model.conv2(hidden * _valid(lengths, hidden.shape[2])[:, None])).transpose(1, 2)
        hidden = (hidden + self.model.embed_positions.weight[: hidden.shape[1]]).contiguous()
        hidden, lengths = functional.dropout(hidden, self.model.dropout, self.training), (lengths + 1) // 2
        skipped = self.model.layerdrop if self.training else 0
        layers = [layer for layer in self.layers if not skipped or torch.rand([]) >= skipped]
        return self.model.layer_norm(through_layers(layers, hidden, _valid(lengths, hidden.shape[1]))), lengths


class Wav2Vec2(Family):
    """HuBERT and WavLM too. Their convolutions stay frozen, as is usual when they are fine-tuned."""

    extractor_class = "Wav2Vec2FeatureExtractor"
    unused = ("masked_spec_embed",)
    reads_waveform = True

    def __init__(self, model: Any, extractor: Any) -> None:
        super().__init__()
        self.model, self.layers = model, list(model.encoder.layers)
        model.feature_extractor._freeze_parameters()
        kernels, strides = model.config.conv_kernel, model.config.conv_stride
        self.fewest_samples = 1 + sum((kernel - 1) * math.prod(strides[:at]) for at, kernel in enumerate(kernels))
        self.has_adapter = getattr(model, "adapter", None) is not None
        pooling = model.config.adapter_stride**model.config.num_adapter_layers if self.has_adapter else 1
        self.stride = math.prod(strides) * pooling / round(extractor.sampling_rate / 100)

    @staticmethod
    def front_end(sample_rate: int, extractor: Any) -> list[Transform]:
        samples, rate = StandardizedSamples if extractor.do_normalize else Samples, extractor.sampling_rate
        return [samples(sample_rate, round(rate / 100), 10, 10, rate)]

    def below_layers(self) -> Iterable[nn.Module]:
        return self.model.feature_projection, self.model.encoder.pos_conv_embed

    def embed(self, features: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        clips = [Samples.waveform(rows[:length]) for rows, length in zip(features, lengths.tolist(), strict=True)]
        clips = [functional.pad(clip, (0, max(self.fewest_samples - len(clip), 0))) for clip in clips]
        # One by one, since the first convolution may be normalised over time, padding included.
        convolved, counts = pad([self.model.feature_extractor(clip[None])[0].T for clip in clips])
        projected = self.model.feature_projection(convolved)
        return projected[0] if isinstance(projected, tuple) else projected, lengths.new_tensor(counts)

    def pieces(self, clip: Tensor) -> list[Tensor]:
        return list(clip.split(LONGEST_TO_LEARN_FROM if self.training else LONGEST_TO_ENCODE))

    def forward(self, features: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        # Its positions come from a convolution or from distances, so clips cannot share a row.
        encoded = torch.zeros_like(features)
        for group in of_like_length(lengths, most_pairs=LONGEST_TO_ENCODE**2):
            longest = int(lengths[group].max())
            valid = _valid(lengths[group], longest)
            with self._padding_kept_silent(valid):
                encoded[group, :longest] = self.model.encoder(features[group, :longest], attention_mask=valid)[0]
        if not self.has_adapter:
            return encoded, lengths
        clips = zip(encoded, lengths.tolist(), strict=True)
        adapted, counts = pad([self._adapted(rows[:size]) for rows, size in clips])
        return adapted, lengths.new_tensor(counts)

    def _padding_kept_silent(self, valid: Tensor) -> AbstractContextManager[Any]:
        """Some HuBERTs have a batch norm before the convolution of positions. It would learn and shift the padding."""
        if (norm := getattr(self.model.encoder.pos_conv_embed, "batch_norm", None)) is None:
            return nullcontext()
        return norm.eval().register_forward_hook(lambda module, given, normalized: normalized * valid[:, None])

    def _adapted(self, frames: Tensor) -> Tensor:
        config, fewest = self.model.config, 1
        for _ in range(config.num_adapter_layers):  # each pads a frame on either side
            fewest = max((fewest - 1) * config.adapter_stride + config.adapter_kernel_size - 2, 1)
        return self.model.adapter(functional.pad(frames, (0, 0, 0, max(fewest - len(frames), 0)))[None])[0]


class Ast(Family):
    """The Audio Spectrogram Transformer. A frame of output is the mean of the patches at one time."""

    extractor_class, bins_key = "ASTFeatureExtractor", "num_mel_bins"

    def __init__(self, model: Any, extractor: Any) -> None:
        super().__init__()
        self.model, self.layers = model, list(model.layers)
        self.bands, self.most_times = model.embeddings.get_shape(model.config)
        self.stride = model.config.time_stride
        self.overlap = max(model.config.max_length - self.most_times * model.config.time_stride, 0)
        self.longest = self.most_times * model.config.time_stride + self.overlap
        self.filler = extractor.normalize(0.0) if extractor.do_normalize else 0.0  # it pads, and then standardises

    @staticmethod
    def front_end(sample_rate: int, extractor: Any) -> list[Transform]:
        log_mel = AstLogMel(sample_rate, extractor.num_mel_bins, 25, 10, extractor.sampling_rate)
        return [log_mel, Standardize([extractor.mean], [2 * extractor.std])] if extractor.do_normalize else [log_mel]

    def below_layers(self) -> Iterable[nn.Module]:
        return [self.model.embeddings]

    def forward(self, features: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        embeddings, stride = self.model.embeddings, int(self.stride)
        features = torch.where(_valid(lengths, features.shape[1])[..., None], features, self.filler)
        lengths = (-(-lengths // stride)).clamp(max=self.most_times)
        times = int(lengths.max())
        missing = (times - 1) * stride + self.model.config.patch_size - features.shape[1]
        patches = embeddings.patch_embeddings(functional.pad(features, (0, 0, 0, missing), value=self.filler))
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
