"""A user's training script as a study sees it: its name, its description and the identity of its runs."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ablate.augment import Compose, Transform
from ablate.data.readers.none import unseen_corpus
from ablate.digests import fingerprint
from ablate.errors import InputError
from ablate.records import About
from ablate.report.wording import listing
from ablate.training import CommandTrainer, Result
from ablate.training.command import EXAMPLE
from ablate.usercode.scripts import CommandFiles


class Script(CommandTrainer):
    """The trainer, with the files that are part of its runs' identity."""

    def __init__(self, inputs: Sequence[str] = (), **settings: Any) -> None:
        super().__init__(**settings)
        self.files = CommandFiles(self.words, inputs)
        name = re.sub(r"\.(py|sh|exe)$", "", Path(self.files.script).name)
        summary = [f"{name}: your script, with its own data", shlex.join(self.words)]
        summary.append(f"It trains again after an edit to: {listing(self.files.digests) or 'the command alone'}")
        summary += [f"It has no {{{key}}}." for key in ("seed", "split") if key not in self.placeholders]
        self.corpus = unseen_corpus(name, fingerprint(self.words), summary)

    @property
    def fingerprint(self) -> str:
        """Directions and the time limit decide no score."""
        return fingerprint(self.words, list(self.files.digests.values()))

    @property
    def about(self) -> About:
        about = About(
            corpus=self.corpus.name,
            data=self.corpus.summary,
            warnings=[],
            synthetic=False,
            model=f"that of {self.files.script}",
            metric=None,
            trivial={},
            percent=False,
            placeholders=self.placeholders,
            directions=self.directions,
        )
        if "split" in self.placeholders:  # other arguments seldom mean other test data
            about["test_split"] = fingerprint(self.files.script)
        return about

    def check_recipe(self, augmentations: Sequence[Transform]) -> list[str]:
        if augmentations and "recipe" not in self.placeholders:
            raise InputError(f"the command has no {{recipe}}, so no augmentation would reach the script: {EXAMPLE}")
        mixing = [leaf.name for step in augmentations for leaf in step.leaves() if leaf.mixes]
        return [f"{name} mixes labels too: the script must pass a Batch, and train on its labels." for name in mixing]

    def run(self, transforms: Compose, *, seed: int, split: str) -> Result:
        with self.files.unchanged():
            return super().run(transforms, seed=seed, split=split)
