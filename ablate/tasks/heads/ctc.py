"""The head that spells out a transcript."""

from collections.abc import Callable, Sequence
from itertools import chain, groupby, pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from ablate.augment import Batch
from ablate.errors import InputError
from ablate.tasks.heads.head import Head


class CtcHead(Head):
    def __init__(self, width: int, vocabulary: Sequence[str], separator: str, plain_text: Callable[[str], str]) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        self.separator, self.plain_text = separator, plain_text
        self.numbers = {token: number for number, token in enumerate(vocabulary, 1)}  # 0 is the blank
        self.output = nn.Linear(width, len(vocabulary) + 1)
        self.heard = self.too_short = 0

    def loss(self, encoded: Batch) -> Tensor:
        if encoded.transcripts is None:
            raise InputError("the batch lost its text: a transform must return batch.replace(...), not a new Batch")
        targets = [self._encode(text) for text in encoded.transcripts]
        needed = [len(target) + sum(a == b for a, b in pairwise(target)) for target in targets]  # a blank per repeat
        self.heard += len(targets)
        self.too_short += int((encoded.sizes < needed).sum())
        return functional.ctc_loss(
            self.output(encoded.data).log_softmax(2).transpose(0, 1),
            torch.tensor(list(chain(*targets)), dtype=torch.int64, device=encoded.data.device),
            encoded.lengths,
            torch.tensor([len(target) for target in targets]),
            reduction="sum",
            zero_infinity=True,
        ) / len(targets)

    def predict(self, encoded: Batch) -> list[str]:
        best = self.output(encoded.data).argmax(2).tolist()
        return [
            self.separator.join(self.vocabulary[number - 1] for number, _ in groupby(row[:size]) if number)
            for row, size in zip(best, encoded.sizes, strict=True)
        ]

    def notes(self) -> list[str]:
        if not self.too_short:
            return []
        return [
            f"{self.too_short:,} of {self.heard:,} training examples had too few frames for their transcript and were "
            "left out of the loss: use a milder speed-up, or smaller model.strides"
        ]

    def _encode(self, text: str) -> list[int]:
        words = self.plain_text(text).split()
        # Joined transcripts get a space, which a corpus of single words or of Chinese has no token for.
        space = " " if " " in self.numbers else ""
        tokens = words if self.separator else space.join(words)
        return [self.numbers[token] for token in tokens]
