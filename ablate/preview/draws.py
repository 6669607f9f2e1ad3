"""What each transform drew for one clip, in words and units."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import numpy as np

from ablate import augment
from ablate.augment import Batch, Compose, Transform
from ablate.augment.core.words import listed
from ablate.augment.signal.synthetic import COLORS

UNITS = {"db": "dB", "hz": "Hz", "ms": "ms", "seconds": "s", "kbps": "kbit/s"}  # by the last word of a draw's name
LONGEST_LIST = 6


@dataclass(frozen=True)
class Drawn:
    """One clip's draws from one transform, and what it takes to read them."""

    values: Mapping[str, Any]
    sample_rate: float
    frame_rate: float
    names: Sequence[str]  # of the batch's clips, among which a mixer finds its partner

    def __getitem__(self, key: str) -> Any:
        return self.values[key]

    @property
    def partner(self) -> str:
        return self.names[self["partner"]]


def in_words(
    transforms: Compose, features: Batch, row: int, sample_rate: float, names: Sequence[str]
) -> dict[str, str]:
    """A phrase for each transform that was applied to this row, by its name."""
    leaves = {leaf.name: leaf for leaf in transforms.leaves()}
    phrases = {}
    for name, draws in features.draws.items():
        leaf = leaves.get(name) or leaves.get(re.sub(r"_\d+$", "", name))  # a container has none: its members speak
        if leaf is not None and draws["applied"][row]:
            values = {key: each[row : row + 1].tolist()[0] for key, each in draws.items() if key != "applied"}
            drawn = Drawn(values, sample_rate, features.sample_rate, names)
            phrases[name] = PHRASES.get(type(leaf), _by_name)(drawn) or leaf.effect_in_words()
    return phrases


def _by_name(drawn: Drawn) -> str:
    """Any transform's draws, as in "cutoff 300 Hz" for `cutoff_hz`."""

    def phrase(key: str, value: Any) -> str:
        *first, last = key.split("_")
        return " ".join([*first, _shown(value), UNITS[last]] if last in UNITS else [*first, last, _shown(value)])

    return ", ".join(phrase(key, value) for key, value in drawn.values.items() if key != "seed")


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_shown, value[:LONGEST_LIST]))}{', ...' if len(value) > LONGEST_LIST else ''}]"
    return f"{float(f'{value:.3g}'):g}" if isinstance(value, float) else str(value)


def _source(name: str) -> str:
    return f"{name} noise" if name in COLORS else PurePath(name).name


def _noise(drawn: Drawn) -> str:
    name = _source(drawn["source"])
    return name if drawn["source"] in COLORS else f"{name} from {drawn['start'] / drawn.sample_rate:.1f} s on"


def _added_noise(drawn: Drawn) -> str:
    level = f"{drawn['snr_db']:.1f} dB SNR" if "snr_db" in drawn.values else f"{drawn['level_db']:.1f} dBFS"
    return f"{_noise(drawn)}{', transformed' if 'transform_seed' in drawn.values else ''}, at {level}"


def _channels(numbers: Iterable[int]) -> str:
    return listed([str(number + 1) for number in numbers])


def _shift(drawn: Drawn) -> str:
    text = f"{1000 * abs(drawn['seconds']):.0f} ms {'earlier' if drawn['seconds'] < 0 else 'later'}"
    return f"{text}, with {_noise(drawn)} in the gap" if "source" in drawn.values else text


def _reverb(drawn: Drawn) -> str:
    if "source" in drawn.values:
        return f"the room {PurePath(drawn['source']).name}, {drawn['wet']:.0%} wet"
    return f"a synthetic room with an RT60 of {drawn['rt60']:g} s, {drawn['wet']:.0%} wet"


def _mixup(drawn: Drawn) -> str:
    return f"{drawn['weight']:.1%} of this clip and {1 - drawn['weight']:.1%} of {drawn.partner}"


def _cutmix(drawn: Drawn) -> str:
    start, stop = (drawn[key] / drawn.sample_rate for key in ("start", "stop"))
    return f"{start:.2f} to {stop:.2f} s taken from {drawn.partner}"


def _eventmix(drawn: Drawn) -> str:
    side = "above" if drawn["ratio_db"] < 0 else "below"
    return f"{drawn.partner} added, {abs(drawn['ratio_db']):.1f} dB {side} this clip"


def _bursts(drawn: Drawn) -> str:
    bursts = sorted(zip(drawn["onset"], drawn["seconds"], drawn["source"], strict=True))
    heard = [f"{_source(name)} for {1000 * seconds:.0f} ms at {onset:.2f} s" for onset, seconds, name in bursts if name]
    return f"{listed(heard)}, at {drawn['snr_db']:.1f} dB SNR"


def _band(drawn: Drawn) -> str:
    return f"only {drawn['low_hz']:.0f} to {drawn['high_hz']:.0f} Hz kept"


def _gains(gains_db: Sequence[float]) -> str:
    return f"{listed([f'{gain:+.1f}' for gain in gains_db])} dB, from the lowest band up"


def _filter(drawn: Drawn) -> str:
    return _gains(np.trim_zeros(drawn["gain_db"], "b") or [0])


def _concatenate(drawn: Drawn) -> str:
    gap = f" after {1000 * drawn['gap_seconds']:.0f} ms" if drawn["gap_seconds"] else ""
    return f"followed by {drawn.partner}{gap}"


def _warp_and_masks(drawn: Drawn) -> str:
    def spans(axis: str) -> Iterator[tuple[int, int]]:
        pairs = zip(*(drawn.values.get(f"{axis}_{key}", []) for key in ("start", "width")), strict=True)
        return ((start, start + width) for start, width in sorted(pairs) if width)

    centre, moved_to = (drawn.values.get(key, 0) / drawn.frame_rate for key in ("centre", "moved_to"))
    hidden = [f"mel bin {a + 1}" if b == a + 1 else f"mel bins {a + 1} to {b}" for a, b in spans("freq")]
    hidden += [f"{start / drawn.frame_rate:.2f} to {stop / drawn.frame_rate:.2f} s" for start, stop in spans("time")]
    parts = [f"the frame at {centre:.2f} s moved to {moved_to:.2f} s"] if centre != moved_to else []
    if hidden:
        parts.append(f"{listed(hidden)} hidden")
    return "; ".join(parts) or "nothing moved or hidden"


PHRASES: Mapping[type[Transform], Callable[[Drawn], str]] = {
    augment.Speed: lambda drawn: f"{drawn['factor']:.2f} times the speed",
    augment.Tempo: lambda drawn: f"{drawn['factor']:.2f} times the tempo",
    augment.Pitch: lambda drawn: (
        f"{abs(drawn['semitones']):.1f} semitones {'down' if drawn['semitones'] < 0 else 'up'}"
    ),
    augment.Shift: _shift,
    augment.Reverb: _reverb,
    augment.Noise: _added_noise,
    augment.SwapChannels: lambda drawn: f"the channels in the order {_channels(drawn['order'])}",
    augment.DropChannels: lambda drawn: f"channel {_channels(np.flatnonzero(drawn['dropped']))} silenced",
    augment.Gain: lambda drawn: f"{abs(drawn['gain_db']):.1f} dB {'quieter' if drawn['gain_db'] < 0 else 'louder'}",
    augment.Bursts: _bursts,
    augment.BandLimit: _band,
    augment.Equalizer: lambda drawn: _gains(drawn["gain_db"]),
    augment.Clip: lambda drawn: f"clipped {drawn['overload_db']:.1f} dB below its peak",
    augment.Codec: lambda drawn: f"{drawn['codec']} at {drawn['bitrate_kbps']:.3g} kbit/s",
    augment.PacketLoss: lambda drawn: f"about {drawn['loss']:.1%} of packets lost, {drawn['burst']:.2g} at a time",
    augment.Concatenate: _concatenate,
    augment.FreqWarp: lambda drawn: f"frequencies warped by a factor of {drawn['factor']:.2f}",
    augment.FilterAugment: _filter,
    augment.MixStyle: lambda drawn: f"{1 - drawn['weight']:.1%} of its statistics taken from {drawn.partner}",
    augment.Mixup: _mixup,
    augment.CutMix: _cutmix,
    augment.EventMix: _eventmix,
    **dict.fromkeys([augment.TimeWarp, augment.FreqMask, augment.TimeMask, augment.SpecAugment], _warp_and_masks),
}
