"""The input that each family of pretrained models learnt from, made clip by clip from audio at any rate."""

import functools
from typing import Any, Unpack

import soxr
import torch
from torch import Tensor
from torch.nn import functional

from ablate.augment import Batch, LogMel, pad
from ablate.augment.core.batch import Draws
from ablate.augment.core.parameters import number, whole_number
from ablate.augment.core.transform import Common
from ablate.augment.features.preprocessing import import_torchaudio


class FrontEnd(LogMel):
    """Takes LogMel's place in a recipe. It resamples last, so every model hears the same augmented audio."""

    def __init__(
        self,
        sample_rate: int = 16000,
        bins: int = 80,
        window_ms: float = 25,
        hop_ms: float = 10,
        model_rate: int = 16000,
        **common: Unpack[Common],
    ) -> None:
        super().__init__(sample_rate, bins, window_ms, hop_ms, **common)
        self.model_rate = whole_number("model_rate", model_rate, 1000, 384_000)
        self.window, self.hop = (round(self.model_rate * ms / 1000) for ms in (self.window_ms, self.hop_ms))

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        clips = [clip[:size] for clip, size in zip(batch.data.detach().cpu(), batch.sizes, strict=True)]
        if batch.sample_rate != self.model_rate:
            clips = [torch.from_numpy(soxr.resample(c.numpy(), batch.sample_rate, self.model_rate)) for c in clips]
        data, counts = pad([self.frames(clip if len(clip) else clip.new_zeros(1)) for clip in clips])
        rate = self.model_rate / self.hop
        return batch.replace(data=data.to(batch.data.device), lengths=torch.tensor(counts), sample_rate=rate)

    def frames(self, clip: Tensor) -> Tensor:
        """Return (frames, bins) for one clip at `model_rate`, which is not empty."""
        raise NotImplementedError


class WhisperLogMel(FrontEnd):
    """As transformers' WhisperFeatureExtractor, without the frames of the silence that fills a chunk."""

    def __init__(self, *args: Any, chunk_seconds: int = 30, silence: float = 0.0, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.chunk_seconds = whole_number("chunk_seconds", chunk_seconds, 1)
        self.silence = number("silence", silence)

    def frames(self, clip: Tensor) -> Tensor:
        after = min(self.window + self.hop, -len(clip) % (self.chunk_seconds * self.model_rate))
        padded, window = functional.pad(clip, (0, after), value=self.silence), torch.hann_window(self.window)
        spectrum = torch.stft(padded, self.window, self.hop, window=window, return_complex=True).T[:-1]
        mel = (spectrum.abs().square() @ _slaney_filters(self.model_rate, self.window, self.bins)).clamp(1e-10).log10()
        return (mel.clamp(mel.max() - 8)[: -(-len(clip) // self.hop)] + 4) / 4


class AstLogMel(FrontEnd):
    """As transformers' ASTFeatureExtractor, before its padding and standardising."""

    def frames(self, clip: Tensor) -> Tensor:
        return import_torchaudio().compliance.kaldi.fbank(
            functional.pad(clip, (0, max(self.window - len(clip), 0)))[None],
            sample_frequency=self.model_rate,
            num_mel_bins=self.bins,
            frame_length=self.window_ms,
            frame_shift=self.hop_ms,
            window_type="hanning",
        )


class Samples(FrontEnd):
    """For a model that reads the waveform: each row holds the next `bins` samples, and `waveform` gives it back.

    Lengths count whole rows, so the rest of the last one is filled with -0.0. It sounds as silence, yet no sample has
    that value: adding 0.0 turns theirs into +0.0.
    """

    def frames(self, clip: Tensor) -> Tensor:
        return torch.cat([clip + 0.0, clip.new_full([-len(clip) % self.bins], -0.0)]).view(-1, self.bins)

    @staticmethod
    def waveform(rows: Tensor) -> Tensor:
        """Return the samples of one clip, from its valid rows."""
        return rows.flatten()[: rows.numel() - int(((rows[-1:] == 0) & rows[-1:].signbit()).sum())]


class StandardizedSamples(Samples):
    """With zero mean and unit variance in each clip, as transformers' Wav2Vec2FeatureExtractor gives them."""

    def frames(self, clip: Tensor) -> Tensor:
        return super().frames(functional.layer_norm(clip, clip.shape, eps=1e-7))


@functools.cache
def _slaney_filters(rate: int, fft_size: int, bins: int) -> Tensor:
    filters = import_torchaudio().functional.melscale_fbanks
    # Whisper's reach 8 kHz at any rate.
    return filters(fft_size // 2 + 1, 0, 8000, bins, rate, norm="slaney", mel_scale="slaney")
