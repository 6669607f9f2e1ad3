"""Ready recipes. They must be safe on any audio, so what could change a label is mild, and noise and rooms are not."""

from collections.abc import Mapping

from ablate.augment.core.parameters import one_of
from ablate.augment.core.transform import Transform, in_default_order
from ablate.augment.signal.sources import Source
from ablate.augment.waveform.gain import Gain
from ablate.augment.waveform.noise import Noise
from ablate.augment.waveform.pitch import Pitch
from ablate.augment.waveform.reverb import Reverb
from ablate.augment.waveform.shift import Shift
from ablate.augment.waveform.speed import Speed
from ablate.augment.waveform.tempo import Tempo

# For each preset, its config groups and how many times as strong as the group's usual option each is.
STRENGTHS: Mapping[str, Mapping[str, float]] = {
    "speech": {"tempo": 1, "reverb": 1, "noise": 1},
    "keywords": {"speed": 1, "pitch": 0.5, "shift": 1, "reverb": 1, "noise": 1, "gain": 1},
    "sounds": {"speed": 0.5, "shift": 0.5, "reverb": 1, "noise": 1, "gain": 1},
}
ALIASES = {"events": "sounds"}


def members(name: str, noises: Source | None, rooms: Source | None) -> list[Transform]:
    name = one_of("the preset", name, [*STRENGTHS, *ALIASES])
    return at_strengths(STRENGTHS[ALIASES.get(name, name)], noises, rooms)


def at_strengths(strengths: Mapping[str, float], noises: Source | None, rooms: Source | None) -> list[Transform]:
    # The usual options of conf/, repeated because the library does not read it. A test holds the two equal.
    usual: dict[str, Transform] = {
        "speed": Speed((0.9, 1.1), p=0.3),
        "tempo": Tempo((0.8, 1.25), p=0.3),
        "pitch": Pitch((-2, 2), p=0.3),
        "shift": Shift((-0.1, 0.1), fill="wrap", p=0.3),
        "reverb": Reverb(rooms, wet=(0.5, 1.0), rt60=(0.1, 1.0), p=0.5),
        "noise": Noise((0, 20), noises, color="varied" if noises is None else "white", p=0.6),
        "gain": Gain((-3.09, 2.92), p=1.0),
    }
    return in_default_order(usual[group].at_strength(factor) for group, factor in strengths.items())
