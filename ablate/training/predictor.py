"""A model that the user has trained already: a function from clips to answers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from ablate.augment import Batch
from ablate.augment.core.parameters import brief
from ablate.errors import AblateError, InputError, InputTypeError
from ablate.tasks.answers import Answers
from ablate.training.state import gpu_count, seeded

CALL = "predict(clips, sample_rate)"


@dataclass(frozen=True)
class Predictor:
    function: Callable[[list[np.ndarray], int], Sequence[Any]]
    answers: Answers
    batch_size: int

    def __call__(self, batch: Batch) -> list[Any]:
        """Return its answer for each clip, in the plain form that `answers` gives."""
        clips = [batch.unpadded(row).numpy().copy() for row in range(len(batch))]
        try:
            with seeded(0, range(gpu_count())), torch.no_grad():
                returned = self.function(clips, round(batch.sample_rate))
                returned = list(returned) if isinstance(returned, Iterator) else returned
        except AblateError:
            raise
        except (Exception, SystemExit) as error:
            cause = " ".join(f"{type(error).__name__}: {error}".split())[:300]
            given = f"a list of {len(clips)} arrays of up to {batch.sizes.max():,} samples"
            raise InputError(f"the predictor raised {cause}. It was called as {CALL}, with {given}") from error
        if isinstance(returned, str | bytes | Mapping) or not np.iterable(returned):
            raise InputTypeError(
                f"the predictor returned {brief(returned)}: return a list with an answer for each clip"
            )
        if len(returned := list(returned)) != len(clips):
            raise InputError(f"the predictor returned {len(returned)} answers for {len(clips)} clips: return one each")
        return list(map(self._read, returned))

    def _read(self, answer: Any) -> Any:
        try:
            return self.answers.read(answer)
        except (TypeError, ValueError, KeyError):
            raise InputTypeError(
                f"the predictor answered {' '.join(brief(answer).split())}, but this task takes {self.answers.expected}"
                " for each clip: change the answer, or choose another task=..."
            ) from None
