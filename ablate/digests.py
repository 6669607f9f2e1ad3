"""Short digests of settings."""

import hashlib
import json
from typing import Any


def fingerprint(*values: Any) -> str:
    """A digest of plain data. 1 and 1.0, or a tuple and a list, count as one setting."""
    canonical = json.loads(json.dumps(values), parse_int=float)
    return hashlib.sha256(json.dumps(canonical, sort_keys=True).encode()).hexdigest()[:24]
