from pathlib import Path

import pytest

from ablate.augment import (
    Choice,
    Compose,
    Gain,
    LogMel,
    Noise,
    OneOf,
    Pitch,
    Reverb,
    Shift,
    SpecAugment,
    Speed,
    TimeMask,
    Transform,
)


class Codec(Transform):
    def __init__(self, kbps=(8, 32), tables=None, **common):
        super().__init__(**common)
        self.kbps, self.tables = kbps, tables


@pytest.mark.parametrize(
    ("transform", "text"),
    [
        (Noise((5, 20), p=0.6), "white noise at 5 to 20 dB SNR, on 60% of clips"),
        (Speed(Choice(0.9, 1.0, 1.1)), "0.9, 1 or 1.1 times the speed, on every clip"),
        (Shift(p=0.29), "a time shift of -20 to +20% of the clip with silence in the gap, on 29% of clips"),
        (Reverb(wet=(0.3, 1)), "synthetic rooms with an RT60 of 0.2 to 0.8 s, 30 to 100% wet, on every clip"),
        (
            SpecAugment.preset("keyword"),
            "1 frequency mask of 0 to 14 bins and 1 time mask of 0 to 19 frames (at most 20% of the clip), "
            "on every clip",
        ),
        (
            TimeMask(adaptive_width=0.04, adaptive_count=0.04),
            "up to 20 time masks (4 per 100 frames) of up to 4% of the clip, on every clip",
        ),
        (
            OneOf([Gain(3), Pitch(1, p=0.5)], [3, 1], p=0.6),
            "one of (a gain of +3 dB [75%]; a pitch shift of +1 semitones, on 50% of clips [25%]), on 60% of clips",
        ),
        (Compose([Gain(3), Speed(2), LogMel()]), "a gain of +3 dB, on every clip; 2 times the speed, on every clip"),
        (Compose([LogMel()]), "no augmentation"),
        (Codec(p=0.5), "codec (kbps 8 to 32), on 50% of clips"),
        (Codec(8, ["/home/me/a.bin", Path("/home/me/b.bin")]), "codec (kbps 8, tables [a.bin, b.bin]), on every clip"),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_a_transform_says_what_it_does(transform, text):
    assert transform.in_words() == text
