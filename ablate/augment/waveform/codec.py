"""Lossy coding."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np

from ablate.augment.core import strength, words
from ablate.augment.core.batch import Batch, Draws, beside
from ablate.augment.core.parameters import Choice, Parameter, one_of, parameter
from ablate.augment.core.randomness import Random
from ablate.augment.core.transform import Common, Stage, Transform
from ablate.augment.signal.clips import norms, on_host
from ablate.augment.signal.codecs import FFMPEG, RATES, achievable_kbps, round_trip

KBPS_LIMITS = (6, 320)


class Codec(Transform):
    """Encodes and decodes a clip, for a model that will hear calls, streams or compressed files.

    The clip keeps its sample rate and length, and the codec's delay is taken off. GSM runs at 8 kHz, so it removes all
    above 4 kHz; μ-law and A-law run at the clip's own rate, so a telephone line needs a `BandLimit` before them.
    The codecs run on the CPU, wherever the batch is, and gradients pass through as if nothing had changed.

    Args:
        codec: "mulaw", "alaw", "gsm", "mp3" or "opus"; or several to draw from, as a list, a Choice or "gsm|mp3".
        bitrate_kbps: For MP3 and Opus: a number, a (low, high) range or a Choice. The nearest one that the codec has
            is used and recorded. MP3 has none under 32 at sample rates above 24 kHz.
        **common: `p`, `seed` and `name`, as for every `Transform`.

    Example:
        >>> import torch
        >>> from ablate.augment import Batch, Codec
        >>> out = Codec(codec="mp3", bitrate_kbps=17)(Batch(torch.rand(1, 8000) - 0.5, sample_rate=16000))
        >>> out.lengths.tolist(), out.draws["codec"]["bitrate_kbps"].tolist()
        ([8000], [16.0])
    """

    stage = Stage.CODEC
    moves_targets = False

    def __init__(
        self,
        codec: str | Sequence[str] | Choice = "mulaw|alaw|gsm|mp3|opus",
        bitrate_kbps: Parameter = (8, 32),
        **common: Unpack[Common],
    ) -> None:
        super().__init__(**common)
        given = str(codec).split("|") if isinstance(codec, str | Choice) else codec
        names = given if isinstance(given, Sequence) and given else [given]
        self.codec = "|".join(one_of("codec", name, RATES) for name in names)
        self.bitrate_kbps = parameter("bitrate_kbps", bitrate_kbps, *KBPS_LIMITS)

    def draw(self, batch: Batch, random: Random) -> Draws:
        names = np.array(self.codec.split("|"))
        codecs, wanted = names[random.integers(0, len(names))], random.sample(self.bitrate_kbps)
        kbps = [achievable_kbps(*pair, batch.sample_rate) for pair in zip(codecs, wanted, strict=True)]
        return {"codec": codecs, "bitrate_kbps": np.array(kbps, dtype=float)}

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        clips = on_host(batch.data)
        coded = np.zeros_like(clips)
        for row, size in enumerate(batch.sizes):
            codec, kbps = draws["codec"][row], draws["bitrate_kbps"][row]
            coded[row, :size] = round_trip(clips[row, :size], batch.sample_rate, codec, kbps)
        if batch.tracks.channels > 1:  # coded alone, a quiet channel would lose more of its level than a loud one
            before, after = norms(clips, batch.sizes), norms(coded, batch.sizes)
            wanted = before * batch.tracks.level(after) / (batch.tracks.level(before) + 1e-20)
            coded *= (wanted / (after + 1e-20))[:, None]
        data = beside(batch.data, coded)
        return batch.replace(data=data + (batch.data - batch.data.detach()) if batch.data.requires_grad else data)

    def scaled_arguments(self, factor: float) -> dict[str, Any]:
        scaled = strength.times(self.bitrate_kbps, 1 / factor, *KBPS_LIMITS)
        return {"bitrate_kbps": scaled} if self._has_bitrate() else {}

    def effect_in_words(self) -> str:
        bitrate = f" (at {words.amount(self.bitrate_kbps)} kbps where that can be set)"
        if set(self.codec.split("|")) <= FFMPEG.keys():
            bitrate = f" at {words.amount(self.bitrate_kbps)} kbps"
        return f"the codec {words.listed(self.codec.split('|'), 'or')}{bitrate if self._has_bitrate() else ''}"

    def _has_bitrate(self) -> bool:
        return not FFMPEG.keys().isdisjoint(self.codec.split("|"))
