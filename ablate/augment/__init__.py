"""Batched audio augmentation for PyTorch, with a draw per example that can be read and replayed."""

from typing import TYPE_CHECKING

from ablate.exports import lazy_exports

if TYPE_CHECKING:
    from ablate.augment import paddlespeech
    from ablate.augment.adapters import foreign as foreign
    from ablate.augment.adapters.foreign import Foreign
    from ablate.augment.adapters.kaldi import Dither, KaldiFbank
    from ablate.augment.adapters.paddlespeech.drops import DropBands, DropChunks
    from ablate.augment.core.batch import Batch, Draws, Event, pad
    from ablate.augment.core.parameters import Choice, Parameter, parameter
    from ablate.augment.core.randomness import Random
    from ablate.augment.core.transform import Stage, Transform, from_config, in_default_order
    from ablate.augment.features.filter_augment import FilterAugment
    from ablate.augment.features.freq_warp import FreqWarp
    from ablate.augment.features.mix_style import MixStyle
    from ablate.augment.features.preprocessing import LogMel, Normalize, Standardize
    from ablate.augment.features.specaugment import FreqMask, SpecAugment, TimeMask, TimeWarp
    from ablate.augment.pipelines import presets as presets
    from ablate.augment.pipelines.compose import Compose, OneOf
    from ablate.augment.pipelines.some_of import SomeOf
    from ablate.augment.waveform.band_limit import BandLimit
    from ablate.augment.waveform.bursts import Bursts
    from ablate.augment.waveform.channels import DropChannels, SwapChannels
    from ablate.augment.waveform.clip import Clip
    from ablate.augment.waveform.codec import Codec
    from ablate.augment.waveform.concatenate import Concatenate
    from ablate.augment.waveform.equalizer import Equalizer
    from ablate.augment.waveform.gain import Gain
    from ablate.augment.waveform.mixing import CutMix, EventMix, Mixup
    from ablate.augment.waveform.noise import Noise
    from ablate.augment.waveform.packet_loss import PacketLoss
    from ablate.augment.waveform.pitch import Pitch
    from ablate.augment.waveform.polarity import Polarity
    from ablate.augment.waveform.reverb import Reverb
    from ablate.augment.waveform.shift import Shift
    from ablate.augment.waveform.speed import Speed
    from ablate.augment.waveform.tempo import Tempo
else:
    __getattr__, __dir__ = lazy_exports(__name__)

__all__ = [
    "BandLimit",
    "Batch",
    "Bursts",
    "Choice",
    "Clip",
    "Codec",
    "Compose",
    "Concatenate",
    "CutMix",
    "Dither",
    "Draws",
    "DropBands",
    "DropChannels",
    "DropChunks",
    "Equalizer",
    "Event",
    "EventMix",
    "FilterAugment",
    "Foreign",
    "FreqMask",
    "FreqWarp",
    "Gain",
    "KaldiFbank",
    "LogMel",
    "MixStyle",
    "Mixup",
    "Noise",
    "Normalize",
    "OneOf",
    "PacketLoss",
    "Parameter",
    "Pitch",
    "Polarity",
    "Random",
    "Reverb",
    "Shift",
    "SomeOf",
    "SpecAugment",
    "Speed",
    "Stage",
    "Standardize",
    "SwapChannels",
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
