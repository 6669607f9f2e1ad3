"""A user's training script as an experiment sees it: its name, its description and the identity of its runs."""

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
from ablate.training.command import EXAMPLE, CommandTrainer
from ablate.training.result import Result
from ablate.usercode import folders
from ablate.usercode.scripts import CommandFiles


class Script(CommandTrainer):
    """The trainer, with the files that are part of its runs' identity."""

    def __init__(self, inputs: Sequence[str] = (), **settings: Any) -> None:
        super().__init__(**settings)
        self.files = CommandFiles(self.words, inputs)
        self.folders = folders.named_in(self.files.paths)
        name = re.sub(r"\.(py|sh|exe)$", "", Path(self.files.script).name)
        summary = [f"{name}: your script, with its own data", shlex.join(self.words)]
        inputs = listing([*self.files.digests, *(f"{Path(folder).as_posix()}/" for folder in self.folders)])
        summary.append(f"It trains again after an edit to: {inputs or 'the command alone'}")
        summary += [f"It has no {{{key}}}." for key in ("seed", "split") if key not in self.placeholders]
        self.corpus = unseen_corpus(name, fingerprint(self.words), summary)

    @property
    def fingerprint(self) -> str:
        """Directions and the time limit decide no score."""
        return fingerprint(self.words, list(self.files.digests.values()))

    @property
    def about(self) -> About:
        return About(
            corpus=self.corpus.name,
            data=self.corpus.summary,
            synthetic=False,
            model=f"that of {self.files.script}",
            metric=None,
            directions=self.directions,
            percent=False,
            units={},
            class_metric="",
            chance={},
            groups={},
            group_word="groups",
            # Other arguments seldom mean other test data.
            test_split=fingerprint(self.files.script) if "split" in self.placeholders else "",
            unread=["data", "task", "model", "train", "features", "conditions"],
            warnings=[],
            doubts={f"no {name}": "" for name in ("seed", "split") if name not in self.placeholders},
            arm_doubts={},
        )

    def check_recipe(self, augmentations: Sequence[Transform]) -> list[str]:
        if augmentations and "recipe" not in self.placeholders:
            raise InputError(f"the command has no {{recipe}}, so no augmentation would reach the script: {EXAMPLE}")
        mixing = [leaf.name for step in augmentations for leaf in step.leaves() if leaf.mixes]
        return [f"{name} mixes labels too: the script must pass a Batch, and train on its labels." for name in mixing]

    def run(self, transforms: Compose, *, seed: int, split: str) -> Result:
        with self.files.unchanged():
            return super().run(transforms, seed=seed, split=split)
