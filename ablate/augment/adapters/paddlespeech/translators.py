"""A function for each of PaddleSpeech's types, with its argument names and defaults, that returns our configs."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ablate.augment.core.config import PACKAGE
from ablate.augment.core.parameters import Choice, brief, number, one_of, whole_number
from ablate.augment.signal.sources import expanded
from ablate.documents import read_yaml
from ablate.errors import InputError, MissingFileError

Steps = list[dict[str, Any]]  # configs of our transforms
WARP_MODES = ("PIL", "sparse_image_warp", "bicubic")


def time_warp(max_time_warp: int = 80, inplace: bool = False, mode: str = "PIL") -> Steps:
    one_of("the warp mode", mode, WARP_MODES)
    return step("TimeWarp", max_frames=max_time_warp)


def freq_mask(F: int = 30, n_mask: int = 2, replace_with_zero: bool = True, inplace: bool = False) -> Steps:
    return step("FreqMask", width=_width(F), count=n_mask, fill=_fill(replace_with_zero), rule="paddlespeech")


def time_mask(T: int = 40, n_mask: int = 2, replace_with_zero: bool = True, inplace: bool = False) -> Steps:
    return step("TimeMask", width=_width(T), count=n_mask, fill=_fill(replace_with_zero), rule="paddlespeech")


def spec_augment(
    resize_mode: str = "PIL",
    max_time_warp: int = 80,
    max_freq_width: int = 27,
    n_freq_mask: int = 2,
    max_time_width: int = 100,
    n_time_mask: int = 2,
    inplace: bool = True,
    replace_with_zero: bool = True,
) -> Steps:
    masks = (max_freq_width, max_time_width, n_freq_mask, n_time_mask)
    (config,) = specaug(*masks, W=max_time_warp, replace_with_zero=replace_with_zero, warp_mode=resize_mode)
    return [config | {"rule": "paddlespeech"}]  # its other two kinds of config follow the paper


def specaug(
    F: Any,
    T: Any,
    n_freq_masks: int,
    n_time_masks: int,
    p: float = 1.0,
    W: int = 40,
    adaptive_number_ratio: float = 0,
    adaptive_size_ratio: float = 0,
    max_n_time_masks: int = 20,
    replace_with_zero: bool = True,
    warp_mode: str = "PIL",
) -> Steps:
    one_of("the warp mode", warp_mode, WARP_MODES)
    return step(
        "SpecAugment",
        max_frames=W,
        freq_width=_width(F),
        freq_count=n_freq_masks,
        time_width=_width(T),
        time_count=n_time_masks,
        max_fraction=p,
        adaptive_width=adaptive_size_ratio,
        adaptive_count=adaptive_number_ratio,
        max_count=max_n_time_masks,
        fill=_fill(replace_with_zero),
    )


def wav2vec2(
    time_warp: bool = True,
    time_warp_window: int = 5,
    time_warp_mode: str = "bicubic",
    freq_mask: bool = True,
    freq_mask_width: Any = 20,
    n_freq_mask: int = 2,
    time_mask: bool = True,
    time_mask_width: Any = 100,
    n_time_mask: int = 2,
    replace_with_zero: bool = True,
) -> Steps:
    if not any([_is_on("time_warp", time_warp), _is_on("freq_mask", freq_mask), _is_on("time_mask", time_mask)]):
        raise InputError("spec_augment needs at least one of time_warp, freq_mask and time_mask switched on")
    masks = (freq_mask_width, time_mask_width, n_freq_mask if freq_mask else 0, n_time_mask if time_mask else 0)
    window = time_warp_window if time_warp else 0
    return specaug(*masks, W=window, replace_with_zero=replace_with_zero, warp_mode=time_warp_mode)


def audio_augment(
    perturb_prob: float = 1.0,
    drop_freq_prob: float = 1.0,
    drop_chunk_prob: float = 1.0,
    speeds: Any = (95, 100, 105),
    sample_rate: int = 16000,
    drop_freq_count_low: int = 0,
    drop_freq_count_high: int = 3,
    drop_chunk_count_low: int = 0,
    drop_chunk_count_high: int = 5,
    drop_chunk_length_low: int = 1000,
    drop_chunk_length_high: int = 2000,
    drop_chunk_noise_factor: float = 0,
) -> Steps:
    if not isinstance(speeds, list | tuple) or not speeds:
        raise InputError(f"speeds must be a list of percentages, such as [95, 100, 105], not {brief(speeds)}")
    if number("drop_chunk_noise_factor", drop_chunk_noise_factor):
        raise InputError("drop_chunk_noise_factor must be 0: a dropped chunk can only be silent")
    # Each of `speeds` is the new length in percent, so 95 is faster.
    factors = [round(100 / number("each of speeds", percent, 25, 400), 4) for percent in speeds]
    rate, samples = whole_number("sample_rate", sample_rate, 1), (drop_chunk_length_low, drop_chunk_length_high)
    seconds = [whole_number("a chunk's length", length) / rate for length in samples]
    return (
        step("Speed", factor=Choice(*factors), p=perturb_prob)
        + step("DropBands", count=[drop_freq_count_low, drop_freq_count_high], p=drop_freq_prob)
        + step("DropChunks", count=[drop_chunk_count_low, drop_chunk_count_high], seconds=seconds, p=drop_chunk_prob)
    )


def wav_process(dither: Any = None) -> Steps:
    """It scales 16-bit samples to floats, which ours are already."""
    return []


def fbank_kaldi(
    fs: int = 16000,
    n_mels: int = 80,
    n_shift: int = 160,
    win_length: int = 400,
    dither: float = 0.1,
    energy_floor: float = 0.0,  # it bounds the energy, which is not among the features
    n_frame_length: float | None = None,  # some configs give the window and the hop in milliseconds
    n_frame_shift: float | None = None,
) -> Steps:
    rate = whole_number("fs", fs, 1)
    window_ms = 1000 * whole_number("win_length", win_length) / rate if n_frame_length is None else n_frame_length
    hop_ms = 1000 * whole_number("n_shift", n_shift) / rate if n_frame_shift is None else n_frame_shift
    fbank = step("KaldiFbank", sample_rate=rate, bins=n_mels, window_ms=window_ms, hop_ms=hop_ms)
    return step("Dither", steps=1 if dither is True else dither) + fbank if dither else fbank


def cmvn_json(cmvn_path: Path, norm_means: bool = True, norm_vars: bool = True, std_floor: float = 1e-20) -> Steps:
    sums = read_yaml(cmvn_path)
    try:
        totals = np.array([sums["mean_stat"], sums["var_stat"]], dtype=np.float64)
        mean, square = totals / number("frame_num", sums["frame_num"], 1)
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{cmvn_path} must hold mean_stat, var_stat and frame_num, as numbers ({error})") from error
    std = np.maximum(np.sqrt((square - mean**2).clip(1e-20)), float(number("std_floor", std_floor, 0)))
    mean = mean if _is_on("norm_means", norm_means) else np.zeros_like(mean)
    return step("Standardize", mean=mean.tolist(), std=std.tolist(), mode=_cmvn_mode(norm_vars))


def utterance_cmvn(norm_means: bool = True, norm_vars: bool = False, std_floor: float = 1e-20) -> Steps:
    if _is_on("norm_means", norm_means):
        return step("Standardize", mode=_cmvn_mode(norm_vars))
    if _is_on("norm_vars", norm_vars):
        raise InputError("utterance_cmvn cannot scale the variance and keep the mean: set norm_means to true")
    return []


def speed(min_speed_rate: float, max_speed_rate: float, num_rates: int = 3) -> Steps:
    low, count = number("min_speed_rate", min_speed_rate), whole_number("num_rates", num_rates, -np.inf, 1000)
    high = number("max_speed_rate", max_speed_rate, low)
    return step("Speed", factor=Choice(*np.linspace(low, high, count).round(6)) if count > 0 else [low, high])


def shift(min_shift_ms: float, max_shift_ms: float) -> Steps:
    earlier = number("max_shift_ms", max_shift_ms), number("min_shift_ms", min_shift_ms)
    return step("Shift", seconds=[-milliseconds / 1000 for milliseconds in earlier])


def volume(min_gain_dBFS: float, max_gain_dBFS: float) -> Steps:
    return step("Gain", gain_db=[number("min_gain_dBFS", min_gain_dBFS), number("max_gain_dBFS", max_gain_dBFS)])


def noise(min_snr_dB: float, max_snr_dB: float, noise_manifest_path: Path) -> Steps:
    snr_db = [number("min_snr_dB", min_snr_dB), number("max_snr_dB", max_snr_dB)]
    return step("Noise", snr_db=snr_db, source=_manifest(noise_manifest_path))


def impulse(impulse_manifest_path: Path) -> Steps:
    return step("Reverb", source=_manifest(impulse_manifest_path))


PREPROCESS: dict[str, Callable[..., Steps]] = {
    "fbank_kaldi": fbank_kaldi,
    "wav_process": wav_process,
    "cmvn_json": cmvn_json,
    "utterance_cmvn": utterance_cmvn,
    "time_warp": time_warp,
    "freq_mask": freq_mask,
    "time_mask": time_mask,
    "spec_augment": spec_augment,
}
AUGMENTATION: dict[str, Callable[..., Steps]] = {
    "speed": speed,
    "shift": shift,
    "volume": volume,
    "noise": noise,
    "impulse": impulse,
    "specaug": specaug,
}
BLOCKS: dict[str, Callable[..., Steps]] = {"audio_augment": audio_augment, "spec_augment": wav2vec2}


def find(name: Any, named_in: Path) -> Path:
    """PaddleSpeech reads paths from the working folder, which is usually the one above `conf/` and `data/`."""
    for folder in (Path(), named_in.parent, named_in.absolute().parent.parent):
        if (found := folder / expanded(str(name))).is_file():
            return found
    raise MissingFileError(f"{named_in} names {name}, which is not in the working folder, beside it or above it")


def step(transform: str, **arguments: Any) -> Steps:
    return [{"_target_": f"{PACKAGE}.{transform}", **arguments}]


def _is_on(name: str, value: Any) -> bool:
    if value not in (True, False):
        raise InputError(f"{name} must be true or false, not {brief(value)}")
    return bool(value)


def _fill(replace_with_zero: Any) -> str:
    return "zero" if _is_on("replace_with_zero", replace_with_zero) else "mean"


def _cmvn_mode(norm_vars: Any) -> str:
    return "full" if _is_on("norm_vars", norm_vars) else "mean"


def _width(value: Any) -> Any:
    """A number n means (0, n). YAML reads `(0, 20)` as text."""
    if isinstance(value, str) and (pair := re.fullmatch(r"\(\s*(\d{1,18})\s*,\s*(\d{1,18})\s*\)", value)):
        return [int(pair[1]), int(pair[2])]
    return value if isinstance(value, list | tuple) else [0, whole_number("a mask's width", value)]


def _manifest(path: Path) -> list[str]:
    names = []
    for row, line in enumerate(path.read_bytes().splitlines(), start=1):
        try:
            entries = [json.loads(line)] if line.strip() else []
            names += [entry["audio_filepath" if "audio_filepath" in entry else "feat"] for entry in entries]
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise InputError(f"line {row} of {path} is not a JSON object with an audio_filepath or a feat") from error
    if not names:
        raise InputError(f"{path} lists no audio")
    return [str(find(name, path)) for name in names]
