"""Draw docs/transforms.png: one clip of synthetic speech before and after each transform."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ablate import augment
from ablate.augment import Batch, Event
from ablate.data.synthesis import speech

RATE = 16000
SECONDS = 2.0
PICTURE = Path(__file__).parents[1] / "docs" / "transforms.png"
# Each event's line on the plot, and a colour of the Okabe-Ito palette.
LANES = {"own": (-6, "#0072b2"), "partner's": (-14, "#d55e00")}

# Stronger than the defaults, so that the change can be seen.
PANELS = {
    "Speed(1.25)": augment.Speed(1.25),
    "Tempo(1.25)": augment.Tempo(1.25),
    "Pitch(5)": augment.Pitch(5),
    "Shift(0.2)": augment.Shift(0.2),
    "Reverb(rt60=0.8)": augment.Reverb(rt60=0.8),
    "Noise(10)": augment.Noise(10),
    "Gain(-20)": augment.Gain(-20),
    "Mixup(2)": augment.Mixup(2),
    "CutMix(5)": augment.CutMix(5),
    "EventMix(0)": augment.EventMix(0),
    "TimeWarp(60)": augment.TimeWarp(60),
    'FreqMask(10, fill="mean")': augment.FreqMask(10, fill="mean"),
    'TimeMask(20, fill="mean")': augment.TimeMask(20, fill="mean"),
    'SpecAugment.preset("mild")': augment.SpecAugment.preset("mild"),
}


def two_clips() -> Batch:
    """Speech with a known onset and offset on a faint floor, and another voice for the mixers."""
    events = [Event("own", 0.3, 1.4), Event("partner's", 0.9, 1.9)]
    clips = np.random.default_rng(0).normal(0, 3e-4, (2, round(SECONDS * RATE))).astype(np.float32)
    for seed, (clip, event) in enumerate(zip(clips, events, strict=True)):
        voice = speech(3, RATE, seed)[RATE // 5 :][: round((event.offset - event.onset) * RATE)]
        clip[round(event.onset * RATE) :][: len(voice)] += voice
    return Batch(clips, RATE, events=[[event] for event in events], ids=[0, 1], epoch=0)


def show(axes: Axes, title: str, features: Batch, row: int = 0) -> None:
    frames = features.data[row, : features.sizes[row]]
    extent = (0, len(frames) / features.sample_rate, 0, frames.shape[1])
    axes.imshow(frames.T, "magma", vmin=-12, vmax=6, origin="lower", aspect="auto", interpolation="none", extent=extent)
    for event in features.events[row] if features.events else []:
        height, colour = LANES[event.label]
        axes.barh(height, event.offset - event.onset, 7 * event.weight, event.onset, color=colour)
    axes.set(xlim=(0, SECONDS), ylim=(-19, frames.shape[1]), xticks=[0, 1, 2])
    axes.set_yticks([height for height, _ in LANES.values()] + [40, 79], [*LANES, "bin 40", "bin 79"], fontsize=8)
    axes.set_title(title, fontsize=10)


def main() -> None:
    figure = Figure(figsize=(11, 8.5), layout="constrained")
    before, partner, *after = figure.subplots(4, 4, sharex=True, sharey=True).flat
    clips, log_mel = two_clips(), augment.LogMel(RATE)
    show(before, "Before", log_mel(clips))
    show(partner, "The partner, for mixing", log_mel(clips), row=1)
    for axes, (title, transform) in zip(after, PANELS.items(), strict=True):
        show(axes, title, augment.Compose(augment.in_default_order([transform, log_mel]), seed=0)(clips))
    figure.supxlabel("Seconds. The bars are the labelled events, as thick as their weight.", fontsize=10)
    figure.savefig(PICTURE, dpi=100)


if __name__ == "__main__":
    main()
