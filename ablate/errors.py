"""The errors that are no bug of ours. Each is also the built-in error that a caller would expect."""

import difflib
from collections.abc import Iterable


class AblateError(Exception):
    """Its message names the cause and the cure, so the command shows no traceback. Any other error is a bug.

    Example:
        >>> import ablate
        >>> try:
        ...     ablate.study(seeds="many")
        ... except ablate.AblateError as error:
        ...     isinstance(error, ValueError)
        True
    """


class InputError(AblateError, ValueError):
    """A setting, an argument or the content of a file cannot be used."""


class InputTypeError(AblateError, TypeError):
    """An object is of the wrong kind, or takes the wrong arguments."""


class MissingFileError(AblateError, FileNotFoundError):
    """A file, a folder or a program is not there."""


class MissingModuleError(AblateError, ImportError):
    """A module cannot be imported."""


class OccupiedError(AblateError, FileExistsError):
    """Writing would replace something that ablate did not write."""


class ServiceError(AblateError, OSError):
    """The store, its UI or a launcher refuses to work."""


class UnreachableError(ServiceError, ConnectionError):
    """The store does not answer."""


class RunFailedError(AblateError, ChildProcessError):
    """Training gave no result."""


class DivergedError(AblateError, FloatingPointError):
    """A loss, a weight or a score is not finite."""


def nearest(typed: str, known: Iterable[str]) -> str:
    """The end of an error about a name: the nearest known one, or else all of them."""
    known = list(known)
    close = difflib.get_close_matches(typed.lower(), known, n=1)
    return f"did you mean {close[0]}?" if close else f"choose from {', '.join(known)}"
