"""Per task: the head of a reference model, its loss and its metrics. All tasks share one encoder."""

from ablate.tasks.asr import Asr
from ablate.tasks.classify import Classify
from ablate.tasks.encoder import ConvEncoder
from ablate.tasks.events import Events
from ablate.tasks.speaker import Speaker
from ablate.tasks.task import Head, Scores, Tally, Task

__all__ = ["Asr", "Classify", "ConvEncoder", "Events", "Head", "Scores", "Speaker", "Tally", "Task"]
