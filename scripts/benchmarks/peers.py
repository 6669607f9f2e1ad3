"""The rows of the transforms' benchmark: each of our transforms, and the peers that do the same work."""

import random
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import audiomentations as am
import lhotse
import numpy as np
import soundfile
import soxr
import torch
import torch_audiomentations as tam
import torchaudio
from lhotse.augmentation.clipping import Clipping
from lhotse.augmentation.compress import Compress

from ablate import augment

RATE = 16000
SPEEDS = (0.9, 1.1)  # without 1.0, which every library skips
# Files of a minute, and their sample rate. Neither source fits our cache.
LARGE_SOURCES = {"six-hours": (360, RATE), "two-hours-44k": (120, 44100)}

# Transforms one batch, given as (clips, samples), (clips, channels, samples) or (clips, frames, bins).
Runner = Callable[[np.ndarray], Any]


@dataclass(frozen=True)
class Row:
    ours: augment.Transform
    peers: dict[str, Runner]
    is_slow: bool = False  # takes seconds on a large batch, so only the small ones are timed
    is_stereo: bool = False


def clip_by_clip(*choices: Callable[[np.ndarray, int], Any]) -> Runner:
    """For a peer that takes one clip at a time. It is not charged for stacking the results."""
    return lambda clips: [random.choice(choices)(clip, RATE) for clip in clips]


def as_mono_channel(*choices: Callable[[np.ndarray, int], Any]) -> Runner:
    return lambda clips: clip_by_clip(*choices)(clips[:, None])


def batched(kind: type, *args: Any, **options: Any) -> Runner:
    """A transform of torch-audiomentations, with a draw per example."""
    transform = kind(*args, mode="per_example", p=1, sample_rate=RATE, output_type="tensor", **options)
    return lambda clips: transform(torch.from_numpy(clips)[:, None], RATE)


def on_tensors(transform: Callable[[torch.Tensor], Any]) -> Callable[..., Any]:
    return lambda array, *_: transform(torch.from_numpy(array))


def torchaudio_white_noise(clips: torch.Tensor) -> torch.Tensor:
    return torchaudio.functional.add_noise(clips, torch.randn_like(clips), torch.empty(len(clips)).uniform_(10, 25))


def torchaudio_reverb(responses: torch.Tensor, clips: torch.Tensor) -> torch.Tensor:
    return torchaudio.functional.fftconvolve(clips, responses[torch.randint(len(responses), (len(clips),))])


def torchaudio_tempo(clip: torch.Tensor) -> torch.Tensor:
    window = torch.hann_window(512)
    spectrogram = torch.stft(clip, 512, window=window, return_complex=True)
    advance = torch.linspace(0, torch.pi * 128, 257)[:, None]
    stretched = torchaudio.functional.phase_vocoder(spectrogram, random.uniform(0.8, 1.25), advance)
    return torch.istft(stretched, 512, window=window)


def torchaudio_mulaw(clips: torch.Tensor) -> torch.Tensor:
    return torchaudio.functional.mu_law_decoding(torchaudio.functional.mu_law_encoding(clips, 256), 256)


def lhotse_gsm(clip: np.ndarray, rate: int) -> np.ndarray:
    """GSM runs at 8 kHz only, so the clip goes there and back, as ours does."""
    coded = Compress("gsm", 0.5)(soxr.resample(clip, rate, 8000)[None], 8000)
    return soxr.resample(coded[0].astype(np.float32), 8000, rate)


def write_sounds(folder: Path, count: int, envelope: np.ndarray, rate: int = RATE) -> Path:
    """Noise as 16-bit WAV. Past sixteen, the files are copies."""
    folder.mkdir()
    for index in range(count):
        if index < 16:
            noise = np.random.default_rng(index).normal(0, 0.1, len(envelope))
            soundfile.write(folder / f"{index}.wav", noise * envelope, rate)
        else:
            shutil.copy(folder / f"{index % 16}.wav", folder / f"{index}.wav")
    return folder


def build_rows(folder: Path, wanted: list[str]) -> dict[str, Row]:
    """All the rows, with their recordings in `folder`. The large sources are written in full only if `wanted`."""
    noise = write_sounds(folder / "noise", 8, np.ones(60 * RATE))
    rooms = write_sounds(folder / "rooms", 16, np.logspace(0, -3, RATE // 2))
    rows = classic_rows(noise, rooms)
    for name, (minutes, rate) in LARGE_SOURCES.items():
        files = write_sounds(folder / name, minutes if name in wanted or not wanted else 1, np.ones(60 * rate), rate)
        peer = clip_by_clip(am.AddBackgroundNoise(files, 10, 25, p=1))
        rows[name] = Row(augment.Noise(source=files), {"audiomentations": peer})
    return rows | channel_rows(write_sounds(folder / "bursts", 8, np.ones(6000)))


def classic_rows(noise: Path, rooms: Path) -> dict[str, Row]:
    """Every peer gets the ranges of our defaults. Where it documents two methods, both are tried.

    torch-audiomentations has no part in reverb and recorded noise: it reads files through `torchaudio.info`, now gone.
    """
    methods = {"signalsmith": "signalsmith_stretch", "librosa": "librosa_phase_vocoder"}
    tempos = {m: am.TimeStretch(0.8, 1.25, leave_length_unchanged=False, method=methods[m], p=1) for m in methods}
    pitches = {m: am.PitchShift(-2, 2, method=methods[m], p=1) for m in methods}
    shift = am.Shift(-0.2, 0.2, rollover=False, fade_duration=0, p=1)
    reverb, recorded = am.ApplyImpulseResponse(rooms, p=1), am.AddBackgroundNoise(noise, 10, 25, p=1)
    gain, white = am.Gain(-3.09, 2.92, p=1), am.AddGaussianSNR(10, 25, p=1)
    responses = torch.from_numpy(np.stack([soundfile.read(path, dtype="float32")[0] for path in rooms.iterdir()]))
    lhotse_rooms = [
        lhotse.augmentation.ReverbWithImpulseResponse(lhotse.Recording.from_file(path)) for path in rooms.iterdir()
    ]
    lhotse_masks = partial(lhotse.dataset.SpecAugment, num_frame_masks=2, max_frames_mask_fraction=1.0, p=1.0)

    rows = {
        "pitch": Row(
            augment.Pitch(),
            {f"audiomentations ({m})": clip_by_clip(pitches[m]) for m in methods}
            | {"torch-audiomentations": batched(tam.PitchShift, -2, 2)},
        ),
        "tempo": Row(
            augment.Tempo(),
            {f"audiomentations ({m})": clip_by_clip(tempos[m]) for m in methods}
            | {"torchaudio": clip_by_clip(on_tensors(torchaudio_tempo))},
        ),
        "reverb": Row(
            augment.Reverb(rooms),
            {
                "audiomentations": clip_by_clip(reverb),
                "lhotse": as_mono_channel(*lhotse_rooms),
                "torchaudio": on_tensors(partial(torchaudio_reverb, responses)),
            },
        ),
        "recorded-noise": Row(augment.Noise(source=noise), {"audiomentations": clip_by_clip(recorded)}),
        "white-noise": Row(
            augment.Noise(),
            {
                "audiomentations": clip_by_clip(white),
                "torch-audiomentations": batched(tam.AddColoredNoise, 10, 25, 0, 0),
                "torchaudio": on_tensors(torchaudio_white_noise),
            },
        ),
        "speed": Row(
            augment.Speed(augment.Choice(*SPEEDS)),
            {
                "lhotse": as_mono_channel(*map(lhotse.augmentation.Speed, SPEEDS)),
                "torchaudio": clip_by_clip(on_tensors(torchaudio.transforms.SpeedPerturbation(RATE, SPEEDS))),
            },
        ),
        "speed-range": Row(
            augment.Speed(), {"audiomentations": clip_by_clip(am.Resample(round(RATE / 1.1), round(RATE / 0.9), p=1))}
        ),
        "masks": Row(
            augment.SpecAugment(max_frames=0, time_width=(0, 100)),
            {
                "lhotse": on_tensors(lhotse_masks(time_warp_factor=None)),
                "torchaudio": on_tensors(
                    lambda x: torchaudio.transforms.SpecAugment(2, 100, 2, 27, zero_masking=True)(x.mT[:, None])
                ),
            },
        ),
        "ld": Row(augment.SpecAugment.preset("ld"), {"lhotse": on_tensors(lhotse_masks(time_warp_factor=80))}),
        "gain": Row(
            augment.Gain(),
            {"audiomentations": clip_by_clip(gain), "torch-audiomentations": batched(tam.Gain, -3.09, 2.92)},
        ),
        "shift": Row(
            augment.Shift(),
            {
                "audiomentations": clip_by_clip(shift),
                "torch-audiomentations": batched(tam.Shift, -0.2, 0.2, rollover=False),
            },
        ),
    }
    rows |= {f"{name}-copy": Row(rows[name].ours, {"a plain copy": np.copy}) for name in ("gain", "shift")}
    # audiomentations adds recorded noise to mono only.
    noises = {"chain": ("recorded-noise", recorded), "stereo-chain": ("white-noise", white)}
    for name, (our_noise, their_noise) in noises.items():
        chains = {
            f"audiomentations ({a}, {b})": clip_by_clip(am.Compose([tempo, pitch, shift, reverb, their_noise, gain]))
            for a, tempo in tempos.items()
            for b, pitch in pitches.items()
        }
        ours = augment.Compose([rows[step].ours for step in ("tempo", "pitch", "shift", "reverb", our_noise, "gain")])
        rows[name] = Row(ours, chains, is_stereo=name == "stereo-chain")
    return rows


def channel_rows(bursts: Path) -> dict[str, Row]:
    """Microphones, lines and codecs. The filters are of the fourth order, and MP3 and Opus near 32 kbit/s."""
    steep = {"min_rolloff": 24, "max_rolloff": 24, "p": 1}
    short_noises = am.AddShortNoises(
        bursts, min_time_between_sounds=1, max_time_between_sounds=3, burst_probability=1e-9, p=1
    )
    return {
        "band-pass": Row(
            augment.BandLimit(),
            {
                "audiomentations": clip_by_clip(am.BandPassFilter(**steep)),
                "torch-audiomentations": batched(tam.BandPassFilter),
            },
        ),
        "low-pass": Row(
            augment.BandLimit(high_hz=(3000, 7500)),
            {
                "audiomentations": clip_by_clip(am.LowPassFilter(3000, 7500, **steep)),
                "torch-audiomentations": batched(tam.LowPassFilter, 3000, 7500),
            },
        ),
        "equalizer": Row(augment.Equalizer(), {"audiomentations": clip_by_clip(am.SevenBandParametricEQ(p=1))}),
        "clip": Row(
            augment.Clip(),
            {
                "audiomentations": clip_by_clip(am.ClippingDistortion(p=1)),
                "lhotse": as_mono_channel(Clipping(hard=True, gain_db=9.0)),
            },
        ),
        "packet-loss": Row(augment.PacketLoss(), {"audiomentations": clip_by_clip(am.TimeMask(p=1))}),
        "bursts": Row(augment.Bursts(source=bursts, per_second=0.5), {"audiomentations": clip_by_clip(short_noises)}),
        "mulaw": Row(augment.Codec("mulaw"), {"torchaudio": on_tensors(torchaudio_mulaw)}),
        "gsm": Row(augment.Codec("gsm"), {"lhotse": clip_by_clip(lhotse_gsm)}),
        "mp3": Row(augment.Codec("mp3", 32), {"lhotse": as_mono_channel(Compress("mp3", 0.85))}, is_slow=True),
        "opus": Row(augment.Codec("opus", 32), {"lhotse": as_mono_channel(Compress("opus", 0.9))}, is_slow=True),
    }
