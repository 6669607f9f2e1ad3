"""The weights of models that later runs go on from. They are a cache: a lost model is trained again."""

import hashlib
import io
import os
from contextlib import suppress
from pathlib import Path

import torch

from ablate.errors import InputError
from ablate.files import work_folder, write_atomically
from ablate.training.loop import Weights

USUAL_MEGABYTES = 1000
DIGEST_BYTES = 32


def keep(key: str, weights: Weights) -> None:
    """Keep them if there is room, at the cost of those that were used longest ago."""
    content, room = io.BytesIO(), bound()
    torch.save(weights, content)
    with suppress(OSError):  # a full disk must not fail the run
        if content.tell() <= room:
            write_atomically(_file(key), hashlib.sha256(content.getbuffer()).digest() + content.getvalue())
        files = {file: file.stat() for file in work_folder("models").glob("[!.]*.pt")}
        for file in sorted(files, key=lambda file: -files[file].st_mtime_ns):
            if (room := room - files[file].st_size) < 0:
                file.unlink(missing_ok=True)


def fetch(key: str) -> Weights | None:
    """The weights that were kept under a run's key, or None if they are gone or damaged."""
    try:
        content = _file(key).read_bytes()
        os.utime(_file(key))
    except OSError:
        return None
    if hashlib.sha256(content[DIGEST_BYTES:]).digest() != content[:DIGEST_BYTES]:
        return None
    return torch.load(io.BytesIO(content[DIGEST_BYTES:]), map_location="cpu", weights_only=True)


def bound() -> int:
    """How many bytes the kept weights may take."""
    text = os.environ.get("ABLATE_KEPT_MB", "").strip() or str(USUAL_MEGABYTES)
    if not text.isdecimal():
        raise InputError(
            f"ABLATE_KEPT_MB is {text!r}: give the megabytes of weights to keep, such as {USUAL_MEGABYTES}"
        )
    return int(text) * 10**6


def _file(key: str) -> Path:
    return work_folder("models") / f"{key}.pt"
