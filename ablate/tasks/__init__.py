"""Per task: the head that goes on an encoder, its loss and its metrics."""

from ablate.tasks.asr import Asr
from ablate.tasks.classify import Classify
from ablate.tasks.events import Events
from ablate.tasks.regress import Regress
from ablate.tasks.speaker import Speaker
from ablate.tasks.tag import Tag
from ablate.tasks.task import Evaluation, Head, Tally, Task

__all__ = [
    "Asr",
    "Classify",
    "Evaluation",
    "Events",
    "Head",
    "Regress",
    "Speaker",
    "Tag",
    "Tally",
    "Task",
]
