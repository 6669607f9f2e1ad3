"""The kinds of label that a task can learn from. A new one is a subclass of `Kind`, and needs no mention here."""

from ablate.data.kinds.events import EVENTS
from ablate.data.kinds.kind import Kind
from ablate.data.kinds.label import LABEL
from ablate.data.kinds.number import NUMBER
from ablate.data.kinds.speaker import SPEAKER
from ablate.data.kinds.tags import TAGS
from ablate.data.kinds.text import TEXT
from ablate.errors import InputError

__all__ = ["EVENTS", "LABEL", "NUMBER", "SPEAKER", "TAGS", "TEXT", "Kind", "as_kind"]

_BY_NAME = {str(kind): kind for kind in (LABEL, TEXT, SPEAKER, EVENTS, TAGS, NUMBER)}


def as_kind(kind: str) -> Kind:
    """The kinds above may also be given by their names."""
    if isinstance(kind, Kind):
        return kind
    if not isinstance(kind, str) or kind not in _BY_NAME:
        raise InputError(f"kind must be {', '.join(_BY_NAME)} or an instance of ablate.data.Kind, not {kind!r}")
    return _BY_NAME[kind]
