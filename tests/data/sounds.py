"""Audio for the tests, and lossy files of it."""

import av
import numpy as np


def tone(hertz, rate):
    return 0.5 * np.sin(2 * np.pi * hertz * np.arange(rate) / rate)


def noise(seconds, channels=1):
    return np.random.default_rng(0).uniform(-0.3, 0.3, (round(seconds * 8000), channels))


def encode(path, container, codec, audio, rate=8000, options=None, **codec_options):
    with av.open(str(path), "w", container, options=options or {}) as file:
        stream = file.add_stream(codec, rate, options=codec_options, layout="mono")
        frame = av.AudioFrame.from_ndarray(audio.reshape(1, -1).astype(np.float32), "flt", "mono")
        frame.sample_rate, frame.pts = rate, 0
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return path
