"""The demo corpora: synthetic words, with voices in the validation and test splits that training never hears."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ablate.data.cache import cached_bank
from ablate.data.corpus import SPLITS, Clip, Corpus, Split, make_corpus
from ablate.data.loading import check_number
from ablate.data.soundscapes import Scenes, compose_scenes
from ablate.data.synthesis import WORDS, Voice, speak


@dataclass(frozen=True)
class _Plan:
    clips: tuple[int, int]  # in the training split, and in each held-out one
    speakers: tuple[int, int]
    words: tuple[int, int]  # the fewest and the most in a clip
    variety: float = 0.2  # the share of the range of voices that training hears; the held-out splits span it all


_PLANS = {
    "label": _Plan(clips=(320, 240), speakers=(4, 12), words=(1, 1)),
    "text": _Plan(clips=(120, 80), speakers=(4, 12), words=(2, 4)),
    "speaker": _Plan(clips=(400, 160), speakers=(40, 16), words=(2, 2), variety=1.0),
    "events": _Plan(clips=(200, 100), speakers=(4, 10), words=(1, 1)),
}
_EVENT_WORDS = WORDS[:6]


def load_demo(
    *,
    kind: str,
    train_clips: int | None = None,
    held_out_clips: int | None = None,
    sample_rate: int = 8000,
    seed: int = 0,
) -> Corpus:
    """Words for `label`, strings of words for `text` and `speaker`, and words scattered over noise for `events`."""
    plan = _PLANS[kind]
    train = plan.clips[0] if train_clips is None else train_clips
    held_out = plan.clips[1] if held_out_clips is None else held_out_clips
    check_number("data.train_clips", train, 4, 1_000_000, whole=True)
    check_number("data.held_out_clips", held_out, 4, 1_000_000, whole=True)
    check_number("data.sample_rate", sample_rate, 4000, 48_000, whole=True)
    check_number("data.seed", seed, 0, 2**32, whole=True)

    counts = (train, held_out, held_out)
    splits = {part: _words(part, count, kind, sample_rate, seed) for part, count in zip(SPLITS, counts, strict=True)}
    if kind == "events":
        scenes = Scenes(counts, seconds=3.0, max_events=3, max_event_seconds=1.0, snr_db=(0, 15), seed=seed)
        splits = compose_scenes(make_corpus("demo", splits), scenes)
    return make_corpus("demo", splits, synthetic=True)


def _words(part: str, count: int, kind: str, sample_rate: int, seed: int) -> Split:
    plan = _PLANS[kind]
    vocabulary = _EVENT_WORDS if kind == "events" else WORDS
    speakers = min(plan.speakers[part != "train"], count // 2)

    def produce() -> Iterator[tuple[np.ndarray, tuple[str, str]]]:
        rng = np.random.default_rng([seed, SPLITS.index(part)])
        variety = plan.variety if part == "train" else 1.0
        voices = [Voice.draw(rng, height) for height in np.linspace(-variety, variety, speakers)]
        for row in range(count):
            speaker = row * speakers // count
            others = rng.choice(vocabulary, rng.integers(plan.words[0], plan.words[1] + 1) - 1)
            text = " ".join([vocabulary[row % len(vocabulary)], *others])
            yield speak(text, voices[speaker], sample_rate, rng), (text, f"{part}-voice-{speaker}")

    bank = cached_bank("demo", [part, count, plan, vocabulary, sample_rate, seed], produce)
    single = kind in ("label", "events")
    clips = {
        row: Clip(f"{speaker}-{row}", label=text if single else None, text=text, speaker=speaker, group=speaker)
        for row, (text, speaker) in enumerate(bank.notes)
    }
    return Split.from_bank(bank, clips, sample_rate, "label" if single else kind)
