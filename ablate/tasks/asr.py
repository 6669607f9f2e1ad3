"""Speech recognition with CTC, over characters or words."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from itertools import chain, groupby

from rapidfuzz.distance import Levenshtein

from ablate import augment
from ablate.augment.core.parameters import one_of
from ablate.data import Corpus, Split
from ablate.data.checks import some
from ablate.data.kinds import TEXT
from ablate.errors import InputError
from ablate.tasks import heads
from ablate.tasks.task import Evaluation, Tally, Task, active

UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN")
APOSTROPHES = "(MODIFIER LETTER |FULLWIDTH )?APOSTROPHE|(LEFT|RIGHT) SINGLE QUOTATION MARK|(ACUTE|GRAVE) ACCENT"
# Such as [noise], <unk>, {breath} and ++COUGH++. Within a word, < and { are letters of transliterated Arabic.
NOT_WORDS = r"\[[^][]*]|<(?i:unk|sil|noise)>|(?<![A-Za-z])(</?[\w-]+/?>|\{[\w-]+}|\+\+\w+\+\+|!SIL)(?![A-Za-z])"
DOTLESS_I = "\N{LATIN SMALL LETTER DOTLESS I}"
RARE_WORDS = 0.01  # words heard only once, as a share of all: about the share of held-out words that will be new


class Asr(Task):
    """Speech recognition with CTC, scored by word and character error rate.

    Args:
        corpus: loaded with `kind="text"`.
        tokens: `characters`, `words`, or `auto`: words for a closed vocabulary, and otherwise characters.

    Example:
        >>> from ablate.data import load_demo
        >>> from ablate.tasks import Asr
        >>> corpus = load_demo(kind="text", train_clips=10, held_out_clips=4)
        >>> Asr(corpus, tokens="words").vocabulary[:3]
        ['fese', 'fesi', 'kato']
    """

    kind = TEXT
    bucketed = True

    def __init__(self, corpus: Corpus, tokens: str = "auto") -> None:
        super().__init__(corpus)
        self.dotless = _has_dotless_i(clip.text or "" for clip in corpus.splits["train"].clips)
        texts = _references(corpus.splits["train"], self.dotless)
        words = Counter(word for text in texts for word in text.split())
        characters = Counter(chain.from_iterable(texts))
        unspaced = sum(n for each, n in characters.items() if _is_unspaced(each))
        has_words = 2 * unspaced < characters.total() - characters[" "]
        is_closed = sum(count == 1 for count in words.values()) <= RARE_WORDS * words.total()
        if one_of("task.tokens", tokens, ["auto", "characters", "words"]) == "auto":
            tokens = "words" if has_words and is_closed else "characters"
        self.tokens = tokens
        self.vocabulary = sorted(words if tokens == "words" else characters)
        self.metrics = {"wer": False, "cer": False}
        self.default_metric = "wer" if has_words else "cer"
        every = [clip for split in corpus.splits.values() for clip in split.clips]
        if silent := [clip.name for clip in every if not plain_text(clip.text or "")]:
            self.warnings = [
                f"Clips with an empty transcript count as holding no speech ({len(silent):,} of {len(every):,}: "
                f"{some(silent, 3)}). Remove any that are merely not transcribed."
            ]

    def head(self, width: int, balance: bool) -> "heads.Head":
        if balance:
            raise InputError("transcripts have no classes to balance: leave train.balance out with task=asr")
        separator = " " if self.tokens == "words" else ""
        return heads.CtcHead(width, self.vocabulary, separator, partial(plain_text, dotless=self.dotless))

    def score(self, predictions: Sequence[str], split: Split) -> Evaluation:
        dotless = self.dotless or _has_dotless_i(predictions)
        references, hypotheses = _references(split, dotless), [plain_text(text, dotless) for text in predictions]
        words = [text.split() for text in references], [text.split() for text in hypotheses]
        return Evaluation({"wer": _error_rate(*words), "cer": _error_rate(references, hypotheses)})

    def constant_guesses(self, split: Split) -> Iterable[str]:
        texts = _references(split, self.dotless)
        words = Counter(word for text in texts for word in text.split())
        return ["", *(text for counts in (Counter(texts), words) for text, _ in counts.most_common(5))]

    def check(self, transforms: Sequence["augment.Transform"]) -> list[str]:
        for transform in active(transforms):
            keeps_transcripts = isinstance(transform, augment.Concatenate | augment.MixStyle)
            if transform.mixes and not keeps_transcripts:
                raise InputError(
                    f"task=asr cannot use {transform.name}: a mix of two utterances has no single transcript "
                    "to align with; leave it out, or add other voices with noise=recordings"
                )
        return []


@lru_cache(maxsize=2**16)  # each transcript is needed again in every epoch
def plain_text(text: str, dotless: bool = False) -> str:
    """What can be heard of a text: no marks of noises, letter case, variant forms or punctuation, and single spaces.

    Punctuation parts words, as a space does. An apostrophe within a word stays. With `dotless`, a capital I is that of
    Turkish, whose small form has no dot.
    """
    visible = "".join("'" if _is_apostrophe(each) else each for each in text if unicodedata.category(each) != "Cf")
    spoken = re.sub(NOT_WORDS, "\N{EM DASH}", unicodedata.normalize("NFKC", visible))
    folded = (spoken.replace("I", DOTLESS_I) if dotless else spoken).casefold().replace("i\N{COMBINING DOT ABOVE}", "i")
    folded = unicodedata.normalize("NFKC", folded)
    runs = ["".join(run) for _, run in groupby(f" {folded} ", key=_is_punctuation)]
    for place in range(1, len(runs), 2):
        runs[place] = _in_place_of(runs[place], runs[place - 1][-1], runs[place + 1][0])
    return " ".join("".join(runs).split())


def _in_place_of(punctuation: str, before: str, after: str) -> str:
    if before.isspace() or after.isspace() or (_is_unspaced(before) and _is_unspaced(after)):
        return ""
    if punctuation == "'":
        return "'"
    is_one_number = before.isdigit() and after.isdigit() and unicodedata.category(punctuation[0]) == "Po"
    return "" if is_one_number else " "


def _is_punctuation(character: str) -> bool:
    return unicodedata.category(character).startswith("P")


def _is_apostrophe(character: str) -> bool:
    """Or a mark that keyboards put in its place."""
    return bool(re.fullmatch(APOSTROPHES, unicodedata.name(character, "")))


def _is_unspaced(character: str) -> bool:
    return unicodedata.name(character, "").startswith(UNSPACED_SCRIPTS)


def _has_dotless_i(texts: Iterable[str]) -> bool:
    """Whether the language tells i from its dotless twin. A Turkish name or two in English text does not make it so."""
    letters = Counter(chain.from_iterable(texts))
    return 10 * (letters[DOTLESS_I] + letters["İ"]) > letters["i"] + letters["I"]


def _references(split: Split, dotless: bool) -> list[str]:
    texts = [plain_text(clip.text or "", dotless) for clip in split.clips]
    if not any(texts):
        raise InputError("every transcript in one of the splits is empty: check the table's text column")
    return texts


def _error_rate(references: Sequence[Sequence[str]], hypotheses: Sequence[Sequence[str]]) -> Tally:
    edits = [Levenshtein.distance(*pair) for pair in zip(references, hypotheses, strict=True)]
    return Tally.of(edits, [len(reference) for reference in references])
