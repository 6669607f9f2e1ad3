"""One call of a command, from the shell or from Python."""

from dataclasses import dataclass, field
from pathlib import Path

from ablate import augment


@dataclass
class Call:
    """What `ablate.study` or `ablate.train` was given. Of two values for one key, the later counts."""

    command: str
    overrides: list[str] = field(default_factory=list)
    config_dir: Path | None = None
    multirun: bool = False
    transforms: list["augment.Transform"] = field(default_factory=list)  # candidates that were given as objects
    base: "augment.Compose | None" = None
    listed: list[str] = field(default_factory=list)  # groups that a single run is to switch on at their usual option
    python: str = ""  # the call as text, if it holds objects that no overrides can stand for
