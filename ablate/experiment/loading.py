"""The data of a setup, loaded for its task. No model is involved, so this needs no torch."""

from ablate.config.spec import SetupSpec
from ablate.data import Corpus
from ablate.data.loading.unsplit import pooled, with_fewer_to_validate
from ablate.errors import InputTypeError
from ablate.tasks import Task

READ_FILES = ("ablate.data.load_files", "ablate.data.load_fsdd", "ablate.data.load_an4")


def label_kind(spec: SetupSpec) -> str:
    task_class = spec.task.locate()
    if not (isinstance(task_class, type) and issubclass(task_class, Task)):
        raise InputTypeError(f"task._target_ must name a subclass of ablate.tasks.Task, not {spec.task.target}")
    return task_class.kind


def load_corpus(spec: SetupSpec) -> Corpus:
    skips_splitting = spec.predictor and spec.data.target in READ_FILES
    corpus = spec.data.build(kind=label_kind(spec), **{"scored": spec.scored} if skips_splitting else {})
    if not isinstance(corpus, Corpus):
        raise InputTypeError(f"{spec.data.target} must return an ablate.data.Corpus, not {corpus!r:.60}")
    if skips_splitting or not spec.scored:
        return corpus
    return (pooled if spec.predictor else with_fewer_to_validate)(corpus, spec.scored)
