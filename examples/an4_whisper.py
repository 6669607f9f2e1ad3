"""A predictor for `ablate probe`: Whisper, with its answers spelt as the transcripts of CMU's AN4 are.

ablate probe task=asr data=an4 data.path=data/an4 split=test predictor._target_=examples.an4_whisper.Transcriber
"""

import re

import numpy as np

from ablate.models import HuggingFacePredictor

SMALL = "oh one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen"
SMALL_NUMBERS = [*SMALL.split(), "eighteen", "nineteen"]
TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]


class Transcriber:
    def __init__(self, name: str = "openai/whisper-tiny") -> None:
        self.whisper = HuggingFacePredictor(name, language="en")

    def __call__(self, clips: list[np.ndarray], sample_rate: int) -> list[str]:
        return [spelt(text) for text in self.whisper(clips, sample_rate)]


def spelt(text: str) -> str:
    """Whisper writes "JPEG 45" for what AN4 has as "J P E G FORTY FIVE"."""
    letters_apart = re.sub("[A-Z]{2,}", lambda capitals: " ".join(capitals[0]), text)
    return re.sub(r"\d+", lambda digits: f" {in_words(digits[0])} ", letters_apart)


def in_words(digits: str) -> str:
    """Two digits are a number, a year is two of those, and any others are read one by one."""
    if re.fullmatch(r"19[1-9]\d", digits):
        return f"nineteen {in_words(digits[2:])}"
    if not re.fullmatch(r"[1-9]\d", digits):
        return " ".join(SMALL_NUMBERS[int(digit)] for digit in digits)
    tens, ones = divmod(int(digits), 10)
    return SMALL_NUMBERS[int(digits)] if tens == 1 else f"{TENS[tens - 2]} {SMALL_NUMBERS[ones] if ones else ''}"
