"""The strengths at which a probe tries each augmentation, in the units that people measure them in."""

import math
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, replace
from typing import Any

from ablate.analysis.stresses import Scale, condition_of
from ablate.augment.core.parameters import bounds, parameter
from ablate.config.components import Config, is_number
from ablate.config.spec import PartSpec
from ablate.errors import InputError
from ablate.experiment import identity
from ablate.experiment.setup import identify, scaled, transform_of
from ablate.records import PartRecord

FACTORS = (0.25, 0.5, 1, 2, 4)  # of the usual strength, for a transform that has no dial
MOST_RUNGS = 20


@dataclass(frozen=True)
class Dial:
    """One argument of a transform. `at` sets it for a test, and `up_to` to a range to train with."""

    key: str
    values: Sequence[float]
    template: str
    at: Callable[[float], Any]
    up_to: Callable[[float], Any]
    usual: int  # the level up to which recipes usually go
    varies_the_source: bool = False  # as another speaker or take would; otherwise it stands for a place or a line
    others: Config | None = None

    @property
    def is_one_way(self) -> bool:
        """Whether a test sets it to a single number."""
        return isinstance(self.at(self.values[0]), int | float)


def _either_way(
    key: str, values: Sequence[float], template: str, ends: Callable[[float], list[float]], usual: int
) -> Dial:
    return Dial(key, values, template, lambda value: "|".join(map(str, ends(value))), ends, usual, True)


def _rising(key: str, values: Sequence[float], template: str, usual: int, per: float = 1, **others: Any) -> Dial:
    def at(value: float) -> float:
        return round(value / per, 6)

    return Dial(key, values, template, at, lambda value: sorted(map(at, (values[0], value))), usual, others=others)


def _ratios(percent: float) -> list[float]:
    return [round(1 / (1 + percent / 100), 4), 1 + percent / 100]


def _around_zero(value: float) -> list[float]:
    return [-abs(value), abs(value)]


def dial_of(config: Config, sample_rate: int) -> Dial | None:
    tops = [float(f"{share * sample_rate / 2000:.2g}") for share in (0.75, 0.5, 0.375, 0.25, 0.125)]
    synthetic = _rising("rt60", (0.1, 0.2, 0.4, 0.8, 1.6), "an RT60 of {} s", 4, wet=1.0)
    steady: Config = {"color": "white"} if config.get("color") == "varied" else {}  # an SNR then means one thing
    dials = {
        "Noise": _rising("snr_db", (30, 20, 10, 5, 0), "{} dB SNR", 3, **steady),
        "Reverb": _rising("wet", (10, 25, 50, 75, 100), "{}% wet", 5, 100) if config.get("source") else synthetic,
        "Speed": _either_way("factor", (3, 6, 10, 20, 40), "±{}% speed", _ratios, 3),
        "Tempo": _either_way("factor", (10, 25, 50, 75, 100), "±{}% tempo", _ratios, 2),
        "Pitch": _either_way("semitones", (0.5, 1, 2, 4, 6), "±{} semitones", _around_zero, 3),
        "Shift": _either_way("fraction", (2, 5, 10, 20, 40), "a shift of ±{}%", lambda x: _around_zero(x / 100), 4),
        "Gain": Dial("gain_db", (-3, -6, -12, -24, -40), "{} dB of gain", lambda value: value, _around_zero, 2, True),
        "Equalizer": Dial("gain_db", (3, 6, 12, 20, 30), "±{} dB in each band", _around_zero, _around_zero, 2, True),
        "BandLimit": _rising("high_hz", tops, "a cut-off of {} kHz", 3, 0.001, low_hz=None, order=8),
        "Codec": _rising("bitrate_kbps", (32, 16, 12, 8, 6), "{} kbit/s of Opus", 4, codec="opus"),
        "Clip": _rising("overload_db", (3, 6, 12, 20, 30), "{} dB of overload", 3),
        "PacketLoss": _rising("loss", (2, 5, 10, 20, 40), "{}% packet loss", 4, 100),
    }
    return dials.get(config["_target_"].removeprefix("ablate.augment."))


@dataclass(frozen=True)
class Rungs:
    """An augmentation at each of its strengths: to test with, on every clip, and to train with."""

    scale: Scale
    tests: Sequence[PartRecord]
    ranges: Sequence[PartSpec]
    may_change_labels: bool  # for all that is known of it
    dial: Dial | None = None
    given: PartSpec | None = None  # what the dial turns

    @property
    def given_level(self) -> int:
        """The first level whose range holds the given part's, for a dial that goes either way."""
        assert self.dial and self.given
        key = self.dial.key
        wanted, *tops = (bounds(parameter(key, each.config[key]))[1] for each in (self.given, *self.ranges))
        return next((level for level, top in enumerate(tops, 1) if top >= wanted), len(tops))

    def up_to_given(self) -> "Rungs":
        top = self.given_level
        scale = replace(self.scale, settings=self.scale.settings[:top], values=self.scale.values[:top])
        return replace(self, scale=scale, tests=self.tests[:top], ranges=self.ranges[:top])

    @property
    def usual(self) -> int:
        return self.dial.usual if self.dial else math.ceil(len(self.tests) / 2)


def rungs_of(given: Sequence[PartSpec], sample_rate: int) -> Rungs:
    """A group's alternatives, if it has some, are its strengths: by their number, or else in the order given."""
    spec, usual = given[0], transform_of(identify(given[0]))
    if unfit := [leaf.name for leaf in usual.leaves() if leaf.mixes or leaf.domain != "waveform"]:
        raise InputError(
            f"a probe changes the audio of one clip at a time, which {unfit[0]} does not: try `ablate study`"
        )
    if len(given) > MOST_RUNGS:
        raise InputError(f"{spec.group} has {len(given)} alternatives, and a probe takes up to {MOST_RUNGS}")
    dial = dial_of(spec.config, sample_rate)
    degrades = not (dial and dial.varies_the_source)
    if dial and len(given) == 1 and not _is_set_otherwise(spec, dial):
        fixed = spec.config | (dial.others or {})
        tests = [replace(spec, config=fixed | {dial.key: dial.at(value)}) for value in dial.values]
        # A test needs one sharp setting, but training gains from all that the option varies.
        varied = spec.config | {key: None for key, value in (dial.others or {}).items() if value is None}
        ranges = [replace(spec, config=varied | {dial.key: dial.up_to(value)}) for value in dial.values]
        settings = [dial.template.format(f"{value:,g}".replace("-", "−")) for value in dial.values]
        scale = Scale(settings, dial.values, dial.template, degrades)
        return Rungs(scale, _on_every_clip(tests), ranges, not degrades, dial, spec)
    if len(given) == 1:
        given = [scaled(spec, factor) for factor in FACTORS]
    elif dial and dial.is_one_way and all(is_number(each.config.get(dial.key)) for each in given):
        given = sorted(given, key=lambda each: each.config[dial.key] * (dial.values[-1] - dial.values[0]))
    distinct = {part["fingerprint"]: each for each in given for part in [identify(_always(each))]}
    parts = _on_every_clip(list(distinct.values()))
    settings = [transform_of(part).effect_in_words() for part in parts]
    scale = Scale(settings, list(range(1, len(parts) + 1)), degrades=degrades)
    return Rungs(scale, parts, list(distinct.values()), may_change_labels=not (dial and degrades))


def _always(spec: PartSpec) -> PartSpec:
    return replace(spec, config=spec.config | {"p": 1}, overrides=())


def _is_set_otherwise(spec: PartSpec, dial: Dial) -> bool:
    """Whether the user gave a value that the dial would replace."""
    typed: Set[str] = {override.partition("=")[0].partition(".")[2] for override in spec.overrides}
    if spec.option == "custom":  # an object, of which only its defaults are not the user's choice
        typed = identity.by_content(spec.config).keys()
    return not typed.isdisjoint([dial.key, *(dial.others or {})]) or spec.config.get("seconds") is not None


def _on_every_clip(specs: Sequence[PartSpec]) -> list[PartRecord]:
    """Each one's option is the name of its condition."""
    named = (replace(spec, option=condition_of(spec.group, level)) for level, spec in enumerate(specs, 1))
    return [identify(_always(spec)) for spec in named]
