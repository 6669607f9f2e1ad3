"""Every format in which a release has stored its records. No other module knows of an older one."""

import re
from typing import Any

# By the start of a stored `_target_`. A transform's module never mattered: each has its name in the package too.
MOVED = {
    r"ablate\.tasks\.(encoder\.)?(?=ConvEncoder$)": "ablate.models.",
    r"ablate\.augment\.([a-z_]+\.)+(?=[A-Z])": "ablate.augment.",
    r"ablate\.data\.none\.": "ablate.data.",
}


def with_todays_targets(node: Any) -> Any:
    """A stored record in which each `_target_` names its class as it is called today."""
    if isinstance(node, list):
        return [with_todays_targets(item) for item in node]
    if not isinstance(node, dict):
        return node
    renamed = {key: with_todays_targets(value) for key, value in node.items()}
    for old, new in MOVED.items() if isinstance(node.get("_target_"), str) else ():
        renamed["_target_"] = re.sub(f"^{old}", new, renamed["_target_"])
    return renamed
