"""`data=none`: a training script loads its own clips, and ablate never sees them."""

from typing import NoReturn

from ablate.data.corpus import Corpus, Split
from ablate.errors import InputError


def load_none(*, kind: str) -> NoReturn:
    raise InputError("data=none is for a script that loads its own data: add trainer.command='python train.py ...'")


def unseen_corpus(name: str, fingerprint: str, summary: list[str]) -> Corpus:
    """What stands for the script's data in names and reports."""
    return Corpus(name, 0, (), _NoSplits(), fingerprint, synthetic=False, summary=summary, warnings=[])


class _NoSplits(dict[str, Split]):
    def __missing__(self, split: str) -> NoReturn:
        raise InputError("this needs clips, and your script keeps its own: give data=... in place of trainer.command")
