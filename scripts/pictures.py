"""Draw the pictures of docs/transforms.md: one clip of synthetic speech before and after each transform."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from ablate import augment
from ablate.augment import Batch, Event
from ablate.data.audio.synthesis import speech

RATE = 16000
SECONDS = 2.0
FOLDER = Path(__file__).parents[1] / "docs" / "pictures"
COLUMNS = 4
# Each event's line on the plot, and a colour of the Okabe-Ito palette.
LANES = {"own": (-6, "#0072b2"), "partner's": (-14, "#d55e00")}

# Each call is also its panel's title. Most are stronger than the defaults, so that the change can be seen.
SHEETS = {
    "waveforms": [
        "Speed(1.25)",
        "Tempo(1.25)",
        "Pitch(5)",
        "Shift(0.2)",
        "Reverb(rt60=0.8)",
        "Noise(10)",
        "Bursts(5, per_second=1.5)",
    ],
    "channel": [
        "Equalizer((-24, 24))",
        "BandLimit(300, 3400, order=8)",
        "Gain(-20)",
        "Clip(15)",
        'Codec("mulaw")',
        'Codec("gsm")',
        'Codec("mp3", 8)',
        'Codec("opus", 6)',
        "PacketLoss(0.25, burst=3)",
        "DropBands(2, width=0.15)",
        "DropChunks(3)",
    ],
    "mixing": ["Mixup(2)", "CutMix(5)", "EventMix(0)", "Concatenate()"],
    "features": [
        "TimeWarp(60)",
        "FreqWarp(1.4)",
        'FilterAugment((-24, 24), 4, "step")',
        "MixStyle(5)",
        'FreqMask(10, fill="mean")',
        'TimeMask(20, fill="mean")',
        'SpecAugment.preset("mild")',
    ],
}


def two_clips() -> Batch:
    """Speech with a known onset and offset on a faint floor, and another voice for the mixers."""
    events = [Event("own", 0.3, 1.4), Event("partner's", 0.9, 1.9)]
    clips = np.random.default_rng(0).normal(0, 3e-4, (2, round(SECONDS * RATE))).astype(np.float32)
    for seed, (clip, event) in enumerate(zip(clips, events, strict=True)):
        voice = speech(3, RATE, seed)[RATE // 5 :][: round((event.offset - event.onset) * RATE)]
        clip[round(event.onset * RATE) :][: len(voice)] += voice
    return Batch(clips, RATE, events=[[event] for event in events], ids=[0, 1], epoch=0)


def spans(features: Batch) -> int:
    return max(round(features.sizes[0] / features.sample_rate / SECONDS), 1)


def show(axes: Axes, title: str, features: Batch) -> None:
    frames, end = features.data[0, : features.sizes[0]], SECONDS * spans(features)
    extent = (0, len(frames) / features.sample_rate, 0, frames.shape[1])
    axes.imshow(frames.T, "magma", vmin=-12, vmax=6, origin="lower", aspect="auto", interpolation="none", extent=extent)
    for event in features.events[0] if features.events else []:
        height, colour = LANES[event.label]
        axes.barh(height, event.offset - event.onset, 7 * event.weight, event.onset, color=colour)
    axes.set(xlim=(0, end), ylim=(-19, frames.shape[1]), xticks=range(int(end) + 1))
    axes.set_yticks([height for height, _ in LANES.values()] + [40, 79], [*LANES, "bin 40", "bin 79"], fontsize=8)
    axes.set_title(title, fontsize=9)


def draw(calls: list[str], with_partner: bool) -> Image.Image:
    clips, log_mel = two_clips(), augment.LogMel(RATE)
    panels = {"Before": log_mel(clips)} | ({"The partner": log_mel(clips.select([1]))} if with_partner else {})
    for call in calls:
        steps = augment.in_default_order([eval(call, vars(augment)), log_mel])
        panels[call] = augment.Compose(steps, seed=0)(clips)
    # A panel takes as many columns as its clip needs, so that all share one scale of time.
    places = [title for title, features in panels.items() for _ in range(spans(features))]
    places += ["."] * (-len(places) % COLUMNS)
    figure = Figure(figsize=(10, 2 * len(places) / COLUMNS), dpi=90, layout="constrained")
    for title, axes in figure.subplot_mosaic(np.reshape(places, (-1, COLUMNS)).tolist(), sharey=True).items():
        show(axes, title, panels[title])
    figure.supxlabel("Seconds. The bars are the labelled events, as thick as their weight.", fontsize=9)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    for name, calls in SHEETS.items():
        picture = draw(calls, with_partner=name == "mixing")
        picture.quantize(96, Image.Quantize.FASTOCTREE).save(FOLDER / f"{name}.png", optimize=True)


if __name__ == "__main__":
    main()
