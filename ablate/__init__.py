"""Find out by experiment which augmentations help your audio model."""

from ablate.exports import lazy_exports

TYPE_CHECKING = False  # importing `typing` would take longer than all the rest of `import ablate`
if TYPE_CHECKING:
    from ablate.api import confirm, load, probe, study, train, tune
    from ablate.errors import AblateError
    from ablate.experiment.result import StudyResult
else:
    __getattr__, __dir__ = lazy_exports(__name__)

__all__ = ["AblateError", "StudyResult", "confirm", "load", "probe", "study", "train", "tune"]
