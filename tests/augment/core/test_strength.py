import math

import pytest

from ablate.augment import (
    Choice,
    Compose,
    EventMix,
    FreqMask,
    Gain,
    LogMel,
    Mixup,
    Noise,
    OneOf,
    Pitch,
    Reverb,
    Shift,
    SpecAugment,
    Speed,
    Standardize,
    Tempo,
    TimeMask,
    TimeWarp,
    Transform,
)
from ablate.errors import InputError


class Clip(Transform):
    def __init__(self, level=0.5, **common):
        super().__init__(**common)
        self.level = level


@pytest.mark.parametrize(
    ("given", "factor", "expected"),
    [
        (Noise((5, 20), p=0.6), 0.5, Noise((11, 26), p=0.3)),
        (Noise((5, 20), p=0.6), 2, Noise((-1, 14), p=1.0)),
        (Noise(-95), 4, Noise(-100)),
        (Speed((0.9, 1.1), p=0.3), 4, Speed((0.656, 1.464), p=1.0)),
        (Speed(Choice(0.9, 1.0, 1.1)), 2, Speed(Choice(0.81, 1.0, 1.21))),
        (Tempo((0.4, 3)), 2, Tempo((0.25, 4))),
        (Pitch((-1, 2), p=0.3), 0.5, Pitch((-0.5, 1), p=0.15)),
        (Gain((-3.09, 2.92)), 2, Gain((-6.18, 5.84))),
        (Shift((-0.2, 0.3)), 4, Shift((-0.8, 1))),
        (Shift(seconds=0.1), 2, Shift(seconds=0.2)),
        (Reverb(wet=(0.3, 1.0)), 2, Reverb(wet=(0.3, 1.0), rt60=(0.4, 1.6))),
        (Mixup(0.2, p=0.5), 2, Mixup(0.4, p=1.0)),
        (EventMix((-6, 6)), 2, EventMix((-12, 0))),
        (TimeWarp(5), 0.5, TimeWarp(3, p=0.5)),
        (FreqMask(Choice(0, 1, 15)), 0.25, FreqMask(Choice(0, 1, 4), p=0.25)),
        (TimeMask((0, 40)), 0.5, TimeMask((0, 20), p=0.5)),
        (
            SpecAugment.preset("keyword"),
            2,
            SpecAugment.preset("keyword", freq_width=(0, 30), time_width=(0, 40), max_fraction=0.4),
        ),
        (Clip(0.2, p=0.2, seed=3, name="mine"), 2, Clip(0.2, p=0.4, seed=3, name="mine")),
        (OneOf([Pitch(1), Clip(p=0.2)], [2, 1], p=0.6), 2, OneOf([Pitch(2), Clip(p=0.4)], [2, 1], p=0.6)),
        (
            Compose([Pitch(2), LogMel(8000), Standardize([1.0], [2.0])], seed=1),
            0.5,
            Compose([Pitch(1, p=0.5), LogMel(8000), Standardize([1.0], [2.0])], seed=1),
        ),
    ],
    ids=lambda value: getattr(value, "name", None),
)
def test_a_range_is_scaled_about_its_neutral_value(given, factor, expected):
    assert given.at_strength(factor).to_config() == expected.to_config()


def test_a_class_that_takes_no_p_keeps_it_because_no_recipe_could_hold_another():
    class Rare(Transform):
        def __init__(self):
            super().__init__(p=0.1)

    assert Rare().at_strength(2).p == 0.1


@pytest.mark.parametrize("factor", ["x", [1], {"a": 1}, None, -1, 0, True, math.nan, 10**9])
def test_a_wrong_strength_is_refused(factor):
    with pytest.raises(InputError, match="the strength must"):
        Noise().at_strength(factor)
