"""Designs: from the scores so far to a study's next runs. The files of `conf/design/` name the built-in ones here."""

from ablate.designs.base import Design
from ablate.designs.factorial import Factorial as Factorial
from ablate.designs.fixed import LeaveOneOut as LeaveOneOut
from ablate.designs.fixed import Pairs as Pairs
from ablate.designs.fixed import Singles as Singles
from ablate.designs.fixed import Strength as Strength
from ablate.designs.forward import Forward as Forward
from ablate.designs.question import Question

__all__ = ["Design", "Question"]
