"""Find out by experiment which augmentations help your audio model."""

from importlib import import_module

__all__ = ["AblateError", "StudyResult", "confirm", "load", "study", "train", "tune"]

_HOMES = dict.fromkeys(__all__, "api") | {"AblateError": "errors", "StudyResult": "experiment.result"}

TYPE_CHECKING = False  # importing `typing` would take longer than all the rest of `import ablate`
if TYPE_CHECKING:
    from ablate.api import confirm, load, study, train, tune
    from ablate.errors import AblateError
    from ablate.experiment.result import StudyResult


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'ablate' has no attribute {name!r}")
    return getattr(import_module(f"ablate.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
