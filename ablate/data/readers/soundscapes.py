"""Soundscapes: labelled clips placed on background noise, so that every event's times are known exactly."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ablate.augment import Event, Noise
from ablate.data.audio.bank import cached_bank
from ablate.data.audio.cache import digest_files
from ablate.data.audio.files import decode, progress, read_headers
from ablate.data.checks import check_number, naming
from ablate.data.clip import Clip
from ablate.data.corpus import SPLITS, Corpus, Split, make_corpus
from ablate.data.kinds import LABEL, Kind, as_kind
from ablate.data.loading.pipeline import MAX_CLIP_SECONDS
from ablate.data.readers.sources import load_files
from ablate.errors import InputError

_FRAME_SECONDS = 0.01
_AUDIBLE_DB = 20  # a frame sounds if it is within this of the clip's loudest
_LONGEST_PAUSE_SECONDS = 0.2  # a longer one ends the event
_FADE_SECONDS = 0.005
_BACKGROUND_RMS = 0.01
_FIELDS = {"events"}  # of Clip, that a scene fills


@dataclass(frozen=True)
class Scenes:
    counts: tuple[int, int, int]  # for train, valid and test
    seconds: float
    max_events: int
    max_event_seconds: float
    snr_db: tuple[float, float]
    seed: int


def load_soundscapes(
    *,
    kind: str,
    background: Any = None,
    train_scenes: int = 400,
    held_out_scenes: int = 150,
    duration: float = 5.0,
    max_events: int = 3,
    max_event_seconds: float = 2.0,
    snr_db: float | Sequence[float] = (6, 20),
    seed: int = 0,
    **source: Any,
) -> Corpus:
    """Scenes with exact event times, made by placing labelled clips on background noise.

    Args:
        kind: the kind of label; scenes have `events`.
        background: three or more recordings, as a folder, pattern or list; by default, coloured noise.
        train_scenes, held_out_scenes: how many scenes training gets, and each held-out split.
        duration: of a scene, in seconds.
        max_events, max_event_seconds: the most events in a scene, and the longest.
        snr_db: an event's level over the background, as a number or a range.
        seed: decides the split and the scenes.
        source: `path` and the other arguments with which `load_files` reads the labelled clips.

    Example:
        >>> from pathlib import Path
        >>> import soundfile
        >>> from ablate.data import load_soundscapes, speech
        >>> for seed, label in enumerate(["no", "yes"] * 3):
        ...     Path("clips", label).mkdir(parents=True, exist_ok=True)
        ...     soundfile.write(f"clips/{label}/{seed}.wav", speech(0.3, 8000, seed), 8000)
        >>> corpus = load_soundscapes(kind="events", path="clips", train_scenes=8, held_out_scenes=2, duration=1)
        >>> corpus.splits["train"].clips[0].events[0]
        Event(label=..., onset=..., offset=..., weight=1.0)
    """
    kind = as_kind(kind)
    if kind.field not in _FIELDS:
        raise InputError("Soundscapes are for event detection; add task=events")
    check_number("data.train_scenes", train_scenes, 1, 1_000_000, whole=True)
    check_number("data.held_out_scenes", held_out_scenes, 1, 1_000_000, whole=True)
    check_number("data.duration", duration, 0.1, MAX_CLIP_SECONDS)
    check_number("data.max_events", max_events, 1, 1000, whole=True)
    check_number("data.max_event_seconds", max_event_seconds, 0.05, MAX_CLIP_SECONDS)
    bounds = list(snr_db) if isinstance(snr_db, Sequence) else [snr_db, snr_db]
    if len(bounds) != 2:
        raise InputError(f"data.snr_db must be a number or [low,high], not {snr_db!r}")
    check_number("The low end of data.snr_db", bounds[0], -30, 60)
    check_number("The high end of data.snr_db", bounds[1], bounds[0], 60)

    counts = (train_scenes, held_out_scenes, held_out_scenes)
    scenes = Scenes(counts, duration, max_events, max_event_seconds, (bounds[0], bounds[1]), seed)
    with naming("data.background"):
        backgrounds = [] if background is None else Noise(source=background).source_files()
    return _soundscapes(load_files(kind=LABEL, seed=seed, **source), scenes, kind, backgrounds)


def _soundscapes(clips: Corpus, scenes: Scenes, kind: Kind, backgrounds: Sequence[Path]) -> Corpus:
    splits = compose_scenes(clips, scenes, kind, backgrounds)
    reuse = (
        f"The test scenes are made of {len(clips.splits['test']):,} clips, used over and over, so on other recordings "
        "the gain may vary more than its interval shows."
    )
    corpus = make_corpus(f"soundscapes of {clips.name}", splits, warnings=[*clips.warnings, reuse])
    compose = partial(_soundscapes, scenes=scenes, kind=kind, backgrounds=backgrounds)
    return replace(corpus, backgrounds=tuple(backgrounds), made_from=(clips, compose), may_rotate=clips.may_rotate)


def compose_scenes(clips: Corpus, scenes: Scenes, kind: Kind, backgrounds: Sequence[Path] = ()) -> dict[str, Split]:
    """Each split's scenes hold only that split's clips, on backgrounds that no other split has."""
    recordings = dict(sorted(zip(digest_files(backgrounds), backgrounds, strict=True)))  # copies count once
    shares = _share_out(list(recordings.values()), scenes.seed)
    rate = clips.sample_rate

    def compose(part: str, count: int) -> Split:
        def produce() -> Iterator[tuple[np.ndarray, list]]:
            sources = _sounding_clips(clips.splits[part], part)
            for number in progress(range(count), "Composing scenes"):
                rng = np.random.default_rng([scenes.seed, SPLITS.index(part), number])
                audio = _background(shares[part], round(scenes.seconds * rate), rate, rng)
                yield _add_events(audio, clips.splits[part], sources, scenes, rng)

        key = [part, clips.splits[part].fingerprint, list(recordings), asdict(scenes)]
        bank = cached_bank("scenes", key, produce)
        labelled = {
            row: Clip(f"{part}-scene-{row}", events=tuple(Event(*event) for event in events))
            for row, events in enumerate(bank.notes)
        }
        return Split.from_bank(bank, labelled, rate, kind)

    return {part: compose(part, count) for part, count in zip(SPLITS, scenes.counts, strict=True)}


def _share_out(paths: list[Path], seed: int) -> dict[str, list[tuple[Path, float]]]:
    """Each split's background recordings, with their seconds: a quarter each for valid and test."""
    if not paths:
        return {part: [] for part in SPLITS}
    if len(paths) < len(SPLITS):
        raise InputError("data.background needs three or more different recordings, so that no two splits share one")
    headers = read_headers(paths)
    if unusable := [path for path in paths if headers[path].problem]:
        raise InputError(f"The background {unusable[0]} cannot be used: {headers[unusable[0]].problem}")
    shuffled = [(paths[n], headers[paths[n]].seconds) for n in np.random.default_rng(seed).permutation(len(paths))]
    held = max(1, len(paths) // 4)
    return {"train": shuffled[2 * held :], "valid": shuffled[:held], "test": shuffled[held : 2 * held]}


def _sounding_clips(split: Split, part: str) -> dict[str, list[int]]:
    rows = defaultdict(list)
    for row, clip in enumerate(split.clips):
        if split.digests[row]:
            rows[str(clip.label)].append(row)
    if not rows:
        raise InputError(f"Every clip of the {part} split is silent, so it gives no events")
    return dict(sorted(rows.items()))


def _background(recordings: list[tuple[Path, float]], length: int, rate: int, rng: np.random.Generator) -> np.ndarray:
    if recordings:
        path, seconds = recordings[rng.integers(len(recordings))]
        try:
            audio = np.resize(
                decode(path, rate, rng.uniform(0, max(0, seconds - length / rate)), length / rate), length
            )
        except ValueError as error:
            raise InputError(f"The background {path} cannot be used: {error}") from None
    else:
        slope = (np.fft.rfftfreq(length, 1 / rate) + 50) ** -rng.uniform(0.2, 0.9)
        audio = np.fft.irfft(np.fft.rfft(rng.standard_normal(length)) * slope, length)
    return audio * (_BACKGROUND_RMS / max(float(audio.std()), 1e-9))


def _add_events(
    audio: np.ndarray, split: Split, sources: Mapping[str, list[int]], scenes: Scenes, rng: np.random.Generator
) -> tuple[np.ndarray, list]:
    rate, labels = split.sample_rate, list(sources)
    events: list[tuple[str, float, float]] = []
    for _ in range(rng.integers(1, scenes.max_events + 1)):
        label = labels[rng.integers(len(labels))]
        longest = min(round(scenes.max_event_seconds * rate), len(audio))
        sound = _sounding_part(split.mono(rng.choice(sources[label])), longest, rate, rng)
        start = int(rng.integers(len(audio) - len(sound) + 1))
        onset, offset = start / rate, (start + len(sound)) / rate
        # Two events of one class that touch would sound like one.
        pause = _LONGEST_PAUSE_SECONDS
        if not any(other == label and onset < end + pause and begin < offset + pause for other, begin, end in events):
            level = _BACKGROUND_RMS * 10 ** (rng.uniform(*scenes.snr_db) / 20)
            audio[start : start + len(sound)] += sound * (level / max(float(np.sqrt(np.mean(sound**2))), 1e-9))
            events.append((label, onset, offset))
    return audio / max(1, np.abs(audio).max()), sorted(events, key=lambda event: event[1])


def _sounding_part(audio: np.ndarray, longest: int, rate: int, rng: np.random.Generator) -> np.ndarray:
    """A stretch that sounds from its first frame to its last. A clip of a dog is mostly the silence between barks."""
    frame = round(_FRAME_SECONDS * rate)
    frames = np.pad(audio.astype(np.float64), (0, -len(audio) % frame)).reshape(-1, frame)
    power = frames.var(axis=1)
    loud = np.flatnonzero(power >= power.max() * 10 ** (-_AUDIBLE_DB / 10))
    runs = np.split(loud, np.flatnonzero(np.diff(loud) > _LONGEST_PAUSE_SECONDS / _FRAME_SECONDS) + 1)
    energy = np.array([power[run].sum() for run in runs]) + 1e-30
    run = runs[rng.choice(len(runs), p=energy / energy.sum())]

    most = longest // frame
    first = rng.choice(run[run <= max(run[0], run[-1] + 1 - most)])
    last = run[run < first + most][-1]
    sound = audio[first * frame : (last + 1) * frame]
    from_edge = np.minimum(np.arange(len(sound)), np.arange(len(sound))[::-1]) + 1
    return sound * np.minimum(1, from_edge / (_FADE_SECONDS * rate))
