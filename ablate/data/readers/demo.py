"""The demo corpora: synthetic words, with voices in the validation and test splits that training never hears."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from ablate.data.audio.bank import cached_bank
from ablate.data.audio.synthesis import WORDS, Voice, speak
from ablate.data.checks import check_number
from ablate.data.clip import Clip
from ablate.data.corpus import SPLITS, Corpus, Split, make_corpus
from ablate.data.kinds import LABEL, Kind, as_kind
from ablate.data.kinds.kind import DemoPlan
from ablate.data.readers.soundscapes import Scenes, compose_scenes
from ablate.errors import InputError


def load_demo(
    *,
    kind: str,
    train_clips: int | None = None,
    held_out_clips: int | None = None,
    sample_rate: int = 8000,
    seed: int = 0,
) -> Corpus:
    """A synthetic corpus, made in seconds, to try a task without any files.

    Args:
        kind: single words for `label` and for `number`, which is the voice's pitch in Hz; strings of them for
            `text`, `speaker` and `tags`; and words over noise for `events`.
        train_clips: by default, a number that suits the kind.
        held_out_clips: the same, for each of the validation and test splits.
        sample_rate: in Hz.
        seed: decides the voices and the takes.

    Example:
        >>> from ablate.data import load_demo
        >>> corpus = load_demo(kind="label", train_clips=10, held_out_clips=4)
        >>> [clip.label for clip in corpus.splits["valid"].clips]
        ['mina', 'mena', 'sola', 'sula']
    """
    kind = as_kind(kind)
    if (plan := kind.demo) is None:
        raise InputError(f"The demo has no {kind.plural}; give your own clips, as in data=manifest data.path=clips.csv")
    train = plan.clips[0] if train_clips is None else train_clips
    held_out = plan.clips[1] if held_out_clips is None else held_out_clips
    check_number("data.train_clips", train, 4, 1_000_000, whole=True)
    check_number("data.held_out_clips", held_out, 4, 1_000_000, whole=True)
    check_number("data.sample_rate", sample_rate, 4000, 48_000, whole=True)
    check_number("data.seed", seed, 0, 2**32, whole=True)

    counts = (train, held_out, held_out)
    of_words = LABEL if plan.scenes else kind
    splits = {
        part: _words(part, count, of_words, plan, sample_rate, seed) for part, count in zip(SPLITS, counts, strict=True)
    }
    if plan.scenes:
        scenes = Scenes(counts, seconds=3.0, max_events=3, max_event_seconds=1.0, snr_db=(0, 15), seed=seed)
        return _scenes(make_corpus("demo", splits), scenes, kind)
    return make_corpus("demo", splits, synthetic=True)


def _scenes(words: Corpus, scenes: Scenes, kind: Kind) -> Corpus:
    corpus = make_corpus("demo", compose_scenes(words, scenes, kind), synthetic=True)
    return replace(corpus, made_from=(words, partial(_scenes, scenes=scenes, kind=kind)))


def _words(part: str, count: int, kind: Kind, plan: DemoPlan, sample_rate: int, seed: int) -> Split:
    vocabulary = WORDS[: plan.vocabulary]
    speakers = min(plan.speakers[part != "train"], count // 2)
    rng = np.random.default_rng([seed, SPLITS.index(part)])
    variety = plan.variety if part == "train" else 1.0
    voices = {f"{part}-voice-{n}": Voice.draw(rng, at) for n, at in enumerate(np.linspace(-variety, variety, speakers))}

    def produce() -> Iterator[tuple[np.ndarray, tuple[str, str]]]:
        for row in range(count):
            speaker = f"{part}-voice-{row * speakers // count}"
            others = rng.choice(vocabulary, rng.integers(plan.words[0], plan.words[1] + 1) - 1)
            text = " ".join([vocabulary[row % len(vocabulary)], *others])
            yield speak(text, voices[speaker], sample_rate, rng), (text, speaker)

    bank = cached_bank("demo", [part, count, plan, vocabulary, sample_rate, seed], produce)
    single = plan.words == (1, 1)
    clips = {
        row: Clip(
            f"{speaker}-{row}",
            label=text if single else None,
            text=text,
            speaker=speaker,
            group=speaker,
            value=kind.demo_value(text, voices[speaker]),
        )
        for row, (text, speaker) in enumerate(bank.notes)
    }
    return Split.from_bank(bank, clips, sample_rate, kind)
