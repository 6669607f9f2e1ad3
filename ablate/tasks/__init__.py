"""Per task: the head that goes on an encoder, its loss and its metrics."""

from typing import TYPE_CHECKING

from ablate.exports import lazy_exports

if TYPE_CHECKING:
    from ablate.tasks.asr import Asr
    from ablate.tasks.classify import Classify
    from ablate.tasks.events import Events
    from ablate.tasks.heads import Head
    from ablate.tasks.regress import Regress
    from ablate.tasks.speaker import Speaker
    from ablate.tasks.tag import Tag
    from ablate.tasks.task import Evaluation, Tally, Task
else:
    __getattr__, __dir__ = lazy_exports(__name__)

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
