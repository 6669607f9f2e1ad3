"""Batched audio augmentation for PyTorch, with a draw per example that can be read and replayed."""

from ablate.augment import paddlespeech
from ablate.augment.batch import Batch, Draws, Event, pad
from ablate.augment.compose import Compose, OneOf
from ablate.augment.features import LogMel, Normalize, Standardize
from ablate.augment.gain import Gain
from ablate.augment.kaldi import Dither, KaldiFbank
from ablate.augment.mixing import CutMix, EventMix, Mixup
from ablate.augment.noise import Noise
from ablate.augment.parameters import Choice, Parameter, parameter
from ablate.augment.pitch import Pitch
from ablate.augment.randomness import Random
from ablate.augment.reverb import Reverb
from ablate.augment.shift import Shift
from ablate.augment.specaugment import FreqMask, SpecAugment, TimeMask, TimeWarp
from ablate.augment.speed import Speed
from ablate.augment.tempo import Tempo
from ablate.augment.transform import Stage, Transform, from_config, in_default_order

__all__ = [
    "Batch",
    "Choice",
    "Compose",
    "CutMix",
    "Dither",
    "Draws",
    "Event",
    "EventMix",
    "FreqMask",
    "Gain",
    "KaldiFbank",
    "LogMel",
    "Mixup",
    "Noise",
    "Normalize",
    "OneOf",
    "Parameter",
    "Pitch",
    "Random",
    "Reverb",
    "Shift",
    "SpecAugment",
    "Speed",
    "Stage",
    "Standardize",
    "Tempo",
    "TimeMask",
    "TimeWarp",
    "Transform",
    "from_config",
    "in_default_order",
    "pad",
    "paddlespeech",
    "parameter",
]
