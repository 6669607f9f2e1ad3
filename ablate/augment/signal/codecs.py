"""Round trips through real encoders and decoders: libsndfile's for telephony, and FFmpeg's for MP3 and Opus."""

import io
from fractions import Fraction
from typing import Any

import numpy as np
import soundfile
import soxr

from ablate.augment.signal.cache import remembered

# The sample rates that each codec runs at. G.711's two code sample by sample, so any rate suits them.
RATES = {
    "mulaw": (),
    "alaw": (),
    "gsm": (8000,),
    "mp3": (8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000),
    "opus": (8000, 12000, 16000, 24000, 48000),
}
SUBTYPES = {"mulaw": "ULAW", "alaw": "ALAW", "gsm": "GSM610"}
# The encoder, its effort and the decoder. More effort takes up to four times as long, for the same kind of damage.
FFMPEG = {"mp3": ("libmp3lame", 7, "mp3float"), "opus": ("libopus", 3, "opus")}
MP3_KBPS = np.array([8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320])
FULL_SCALE = 32767


def achievable_kbps(codec: str, kbps: float, sample_rate: float) -> float:
    """The nearest bit rate that the codec has at this sample rate."""
    rate = _coding_rate(codec, sample_rate)
    if codec == "mp3":
        low, high = (8, 64) if rate < 16000 else (8, 160) if rate < 32000 else (32, 320)
        return MP3_KBPS[np.abs(MP3_KBPS - np.clip(kbps, low, high)).argmin()]
    if codec == "opus":
        return round(min(kbps, 256), 1)
    return 13 if codec == "gsm" else 8 * rate / 1000


def round_trip(clip: np.ndarray, sample_rate: float, codec: str, kbps: float) -> np.ndarray:
    """The clip as it comes out of the decoder, at its own rate and length, and without the codec's delay."""
    peak = max(clip.max(), -clip.min())
    if not np.isfinite(peak):  # LAME would abort the process
        return clip
    if peak > 1:  # so that overload stays another transform's job
        return round_trip(clip / peak, sample_rate, codec, kbps) * peak
    if not RATES[codec]:
        return _companded(codec).take((clip * FULL_SCALE).astype(np.int16).view(np.uint16))
    rate = _coding_rate(codec, sample_rate)
    # The silence lets the end of the clip out of the filters.
    sent = _resampled(np.concatenate([clip, np.zeros(int(sample_rate / 100) + 1, np.float32)]), sample_rate, rate)
    if codec in FFMPEG:
        heard, rate = _through_ffmpeg(sent, rate, codec, kbps)
    else:
        heard = _through_libsndfile((sent.clip(-1, 1) * FULL_SCALE).astype(np.int16), codec)
    return _resampled(heard, rate, sample_rate)[: len(clip)]


def _coding_rate(codec: str, sample_rate: float) -> float:
    """The lowest of the codec's rates that loses nothing, or else its highest."""
    rates = RATES[codec] or (sample_rate,)
    return next((rate for rate in rates if rate >= sample_rate), rates[-1])


def _resampled(clip: np.ndarray, old_rate: float, new_rate: float) -> np.ndarray:
    return clip if old_rate == new_rate else soxr.resample(clip, old_rate, new_rate)


@remembered
def _companded(codec: str) -> np.ndarray:
    """What becomes of each 16-bit sample."""
    return _through_libsndfile(np.arange(2**16, dtype=np.uint16).view(np.int16), codec)


def _through_libsndfile(samples: np.ndarray, codec: str) -> np.ndarray:
    file = io.BytesIO()
    soundfile.write(file, samples, 8000, SUBTYPES[codec], format="WAV")
    file.seek(0)
    return soundfile.read(file, dtype="float32")[0]


def _through_ffmpeg(clip: np.ndarray, rate: float, codec: str, kbps: float) -> tuple[np.ndarray, float]:
    import av  # slow to import, and most chains hold no codec

    encoder_name, effort, decoder_name = FFMPEG[codec]
    encoder: Any = av.CodecContext.create(encoder_name, "w")
    encoder.sample_rate, encoder.time_base, encoder.layout = rate, Fraction(1, int(rate)), "mono"
    encoder.format, encoder.bit_rate = "fltp" if codec == "mp3" else "flt", round(kbps * 1000)
    encoder.options = {"compression_level": str(effort)}
    frame = av.AudioFrame.from_ndarray(clip[None], format=encoder.format.name, layout="mono")
    frame.sample_rate, frame.pts = int(rate), 0
    packets = encoder.encode(frame) + encoder.encode(None)

    decoder: Any = av.CodecContext.create(decoder_name, "r")
    decoder.layout = "mono"
    # Bare packets, since only some versions of FFmpeg would take the encoder's delay off by themselves.
    frames = [frame for packet in packets for frame in decoder.decode(av.Packet(bytes(packet)))]
    heard = np.concatenate([np.frombuffer(frame.planes[0], np.float32, frame.samples) for frame in frames])
    return heard[round(-packets[0].pts * decoder.sample_rate / rate) :], decoder.sample_rate
