"""Keep the secrets in a URI out of whatever is shown or stored."""

import re
from typing import Any

# "user:password@", whatever the password holds, or "token@"
USER = re.compile(r"(?<=://)(?:[^\s/:]*:\S*|[^\s/]+)@")
QUERY = re.compile(r"([?&;][\w-]*(?:password|pwd|token|secret|key|signature|sig)=)[^&;\s]+", re.IGNORECASE)


def redact(text: str) -> str:
    """Remove the credentials from every URI in a text."""
    return QUERY.sub(r"\1***", USER.sub("", text)) if "://" in text else text


def redact_all(data: Any) -> Any:
    """The same for every string in plain data."""
    if isinstance(data, dict):
        return {key: redact_all(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [redact_all(value) for value in data]
    return redact(data) if isinstance(data, str) else data
