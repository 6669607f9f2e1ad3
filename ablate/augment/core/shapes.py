"""The shapes that audio, features and targets may have. A wrong one gets an error that shows the right one."""

import warnings
from collections.abc import Sequence
from typing import Literal

from ablate.errors import InputError

Domain = Literal["waveform", "features"]

AXES: dict[Domain, int] = {"waveform": 1, "features": 2}  # of one channel of one clip
LAYOUTS: dict[Domain, str] = {
    "waveform": "audio as (samples,), (batch, samples) or (batch, channels, samples)",
    "features": "features as (frames, bins), (batch, frames, bins) or (batch, channels, frames, bins)",
}
USUAL_BINS = (40, 64, 80, 128)
LOWEST_AUDIO_RATE = 2000  # no features have so many frames a second
MOST_CHANNELS = 64  # that are recognised without being declared
LONG_ROW = 1000


def channel_axis_of(shape: Sequence[int], sample_rate: float, declared: int | None) -> int | None:
    """Return 1 if a Batch's data has channels. Three axes are audio or features, which the rate tells apart."""
    shape = tuple(shape)
    if len(shape) not in (2, 3, 4):
        raise InputError(
            "a Batch holds (batch, samples), (batch, channels, samples), (batch, frames, bins) or "
            f"(batch, channels, frames, bins), not shape {shape}"
        )
    if declared is not None:
        if declared != 1 or len(shape) == 2:
            raise InputError(f"channel_axis must be 1, as in (batch, channels, samples), not {declared!r} in {shape}")
        return 1
    if len(shape) == 2 or (len(shape) == 3 and sample_rate >= LOWEST_AUDIO_RATE):
        refuse_channels_last(shape)
    is_audio = len(shape) == 3 and sample_rate >= LOWEST_AUDIO_RATE and shape[1] <= MOST_CHANNELS
    return 1 if is_audio or len(shape) == 4 else None


def refuse_channels_last(shape: Sequence[int]) -> None:
    """Audio as soundfile reads it would pass for very many clips, or channels, of a few samples each."""
    if shape[-2] >= 100 and 0 < shape[-1] <= 8:
        raise InputError(
            f"shape {tuple(shape)} looks like (samples, channels): expected {LAYOUTS['waveform']}. "
            "A transform also takes a bare (samples, channels) with channel_axis=-1, and its transpose with 0"
        )


def refuse_two_long_rows(shape: Sequence[int]) -> None:
    if len(shape) == 2 and shape[0] == 2 and shape[1] >= LONG_ROW:
        raise InputError(
            f"shape {tuple(shape)} is ambiguous: pass channel_axis=0 for one stereo clip, whose channels then stay "
            "together, or channel_axis=None for two mono clips"
        )


def check_targets(targets: Sequence[int], audio: Sequence[int]) -> None:
    """Targets have the audio's shape, or one channel of it, and perhaps an axis of sources after the first."""
    count, *channels, samples = audio
    fits = 2 <= len(targets) <= len(audio) + 1 and (targets[0], targets[-1]) == (count, samples) and all(targets[1:-1])
    if not fits or (channels and len(targets) > 2 and targets[-2] not in (1, *channels)):
        sources = ", ".join(map(str, (count, "sources", *channels, samples)))
        one = ", with 1 for the channels if the targets are mono" if channels else ""
        raise InputError(f"targets must be {tuple(audio)} like the audio, or ({sources}){one}, not {tuple(targets)}")


def warn_if_time_is_last(shape: Sequence[int]) -> None:
    """Hugging Face and torchaudio put the bins first. Hidden states and linear spectra have telling widths."""
    if len(shape) >= 3 and shape[-2] in USUAL_BINS and shape[-1] > shape[-2]:
        frames, width = shape[-2:]
        if not (width % 16 == 0 and width <= 2048) and (width - 1).bit_count() > 1:
            warnings.warn(
                f"these features are read as {frames} frames of {width} bins. If time is their last axis, give the "
                "transform time_axis=-1 (for a Batch, transpose them); if it is not, time_axis=-2 (or lengths) says so",
                stacklevel=2,
            )
