"""How a record is laid out as an MLflow run.

Params, metrics and the visible tags are for people, and MLflow may cut or refuse them. What ablate reads back is the
record's JSON, packed into tags that the UI hides, so that listing an experiment needs no download per run.
"""

import base64
import json
import math
import os
import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import yaml

from ablate.records import FORMAT, RunRecord, StudyRecord
from ablate.tracking import formats
from ablate.tracking.credentials import redact, redact_all

HIDDEN = "mlflow.ablate."  # the UI shows no tag that starts with "mlflow."
KIND, KEY, PIECES = f"{HIDDEN}kind", f"{HIDDEN}key", f"{HIDDEN}pieces"
FORMAT_TAG = "ablate.format"  # marks an experiment as ours
RUN_NAME = "mlflow.runName"  # setting this tag renames a run
TEST_USE = f"{HIDDEN}test-use."  # then a test split and a look at it; on an experiment, so that it outlasts the runs
VIEW = "ablate"  # the key of a saved view of the UI's table
RECORD_FILE = "record.json"
LONGEST_VALUE = 5000  # of a param or tag, on any server
MOST_COLUMNS = 20  # so that a view fits in a tag
LONGEST_NAME = 100  # two of them fit in a key


def to_json(record: RunRecord | StudyRecord) -> str:
    return json.dumps({"format": FORMAT, **redact_all(asdict(record))}, default=float)


def from_json(text: bytes) -> dict[str, Any]:
    return formats.upgraded(json.loads(text))


def pack(record: RunRecord | StudyRecord) -> dict[str, str]:
    text = base64.b64encode(zlib.compress(to_json(record).encode())).decode()
    pieces = [text[start : start + LONGEST_VALUE] for start in range(0, len(text), LONGEST_VALUE)]
    return {PIECES: str(len(pieces))} | {f"{PIECES}.{number}": piece for number, piece in enumerate(pieces)}


def unpack(tags: Mapping[str, str]) -> dict[str, Any]:
    text = "".join(tags[f"{PIECES}.{number}"] for number in range(int(tags[PIECES])))
    return from_json(zlib.decompress(base64.b64decode(text)))


def own_files(record: RunRecord) -> dict[str, bytes]:
    config = yaml.safe_dump(redact_all(record.config), sort_keys=False, allow_unicode=True)
    return {RECORD_FILE: to_json(record).encode(), "config.yaml": config.encode()}


def run_name(record: RunRecord) -> str:
    """Its name within the 250 characters that a database has for it."""
    name = _shorten(redact(record.name or f"{record.arm} seed {record.seed}"))
    return _kept_apart(name, name[: 2 * LONGEST_NAME])


def run_tags(record: RunRecord) -> dict[str, str]:
    tags = {"arm": record.arm, "seed": record.seed, "split": record.split, "data": record.data, "setup": record.setup}
    tags |= {f"env.{name}": value for name, value in record.environment.items()}
    if record.error:
        tags["error"] = record.error
    return shown(tags) | {KIND: "run", KEY: record.key, RUN_NAME: run_name(record)} | pack(record)


def study_tags(study: StudyRecord) -> dict[str, str]:
    return shown({f"study.{name}": text for name, text in study.headline.items()}) | {KIND: "study"} | pack(study)


def report_files(files: Sequence[Path]) -> dict[str, Path]:
    """Each file by its place in the report's run: files from several folders get a subfolder for each."""
    paths = [Path(os.path.normpath(Path(file).absolute())) for file in files]
    shared = os.path.commonpath([path.parent for path in paths]) if paths else ""
    return {"/".join(map(_safe_in_url, path.relative_to(shared).parts)): path for path in paths}


def metrics(record: RunRecord) -> list[tuple[str, float, int]]:
    """Key, value and step. MLflow would store infinity as a number, so only finite values are shown."""
    points = [("seconds", record.seconds, 0)]
    for condition, scores in record.scores.items():
        points += [(f"{safe_name(condition)}/{safe_name(name)}", score, 0) for name, score in scores.items()]
    for name, curve in record.curves.items():
        points += [(f"per_epoch/{safe_name(name)}", value, epoch) for epoch, value in enumerate(curve, start=1)]
    return [point for point in points if math.isfinite(point[1])]


def view_tag(runs: Sequence[RunRecord]) -> tuple[str, str]:
    """A view with each arm's runs together, their scores and their options. The UI's own shows none of these."""
    scores = [key for run in runs for key, _, step in metrics(run) if step == 0]
    options = [safe_name(key) for run in runs for key in run.params if key.startswith("level.")]  # of a tune
    options += [safe_name(part["group"]) for run in runs for part in run.parts]
    columns = ["params.`role`", *(f"metrics.`{key}`" for key in scores)] + [f"params.`{key}`" for key in options]
    view = {"selectedColumns": [*dict.fromkeys(columns)][:MOST_COLUMNS], "orderByKey": "tags.`arm`", "orderByAsc": True}
    return f"mlflow.sharedViewState.{VIEW}", json.dumps(view)


def shown(values: Mapping[str, Any]) -> dict[str, str]:
    """Params or tags as MLflow accepts them."""
    return {safe_name(name): _shorten(str(redact_all(value))) for name, value in values.items()}


def safe_name(name: str) -> str:
    """A name that serves as an MLflow key or a folder."""
    return _kept_apart(name, re.sub(r"[^\w.\- ]|^\.|^$", "_", name)[:LONGEST_NAME])


def _safe_in_url(name: str) -> str:
    return _kept_apart(name, re.sub(r"[^\w.\- @=+,]", "_", name))


def _kept_apart(name: str, changed: str) -> str:
    """A checksum tells apart the names that were changed into the same one."""
    return name if changed == name else f"{changed}-{zlib.crc32(name.encode(errors='replace')):08x}"


def _shorten(text: str) -> str:
    text = text.encode(errors="replace").decode().replace("\0", "")  # what a database cannot hold
    ending = f"... (whole in {RECORD_FILE})"
    return text if len(text) <= LONGEST_VALUE else text[: LONGEST_VALUE - len(ending)] + ending
