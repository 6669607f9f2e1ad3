"""How a record is laid out as an MLflow run.

Params, metrics and the visible tags are for people, and MLflow may cut or refuse them. What ablate reads back is the
record's JSON, packed into tags that the UI hides, so that listing an experiment needs no download per run.
"""

import base64
import json
import math
import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import yaml

from ablate.records import FORMAT, RunRecord, StudyRecord
from ablate.tracking.credentials import redact_all

HIDDEN = "mlflow.ablate."  # the UI shows no tag that starts with "mlflow."
KIND, KEY, PIECES = f"{HIDDEN}kind", f"{HIDDEN}key", f"{HIDDEN}pieces"
FORMAT_TAG = "ablate.format"  # marks an experiment as ours
VIEW = "ablate"  # the key of a saved view of the UI's table
RECORD_FILE = "record.json"
LONGEST_VALUE = 5000  # of a param or tag, on any server
MOST_COLUMNS = 20  # so that a view fits in a tag
LONGEST_NAME = 100  # two of them fit in a key


def to_json(record: RunRecord | StudyRecord) -> str:
    return json.dumps({"format": FORMAT, **redact_all(asdict(record))}, default=float)


def from_json(text: bytes) -> dict[str, Any]:
    fields = json.loads(text)
    check_format(fields.pop("format"))
    return fields


def check_format(version: int) -> None:
    if version > FORMAT:
        raise ValueError(f"These runs are stored in format {version}, and this ablate reads {FORMAT}: upgrade ablate.")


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
    longer = f" ({record.about['longer']} epochs)" if "longer" in record.about else ""
    return f"{record.arm[:200]} seed {record.seed}" + (" (test)" if record.split == "test" else longer)


def run_tags(record: RunRecord) -> dict[str, str]:
    tags = {"arm": record.arm, "seed": record.seed, "split": record.split, "data": record.data, "setup": record.setup}
    tags |= {f"env.{name}": value for name, value in record.environment.items()}
    if record.error:
        tags["error"] = record.error
    return shown(tags) | {KIND: "run", KEY: record.key} | pack(record)


def study_tags(study: StudyRecord) -> dict[str, str]:
    return shown({f"study.{name}": text for name, text in study.headline.items()}) | {KIND: "study"} | pack(study)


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
    options = [safe_name(part["group"]) for run in runs for part in run.parts]
    columns = [f"metrics.`{key}`" for key in scores] + [f"params.`{key}`" for key in options]
    view = {"selectedColumns": [*dict.fromkeys(columns)][:MOST_COLUMNS], "orderByKey": "tags.`arm`", "orderByAsc": True}
    return f"mlflow.sharedViewState.{VIEW}", json.dumps(view)


def shown(values: Mapping[str, Any]) -> dict[str, str]:
    """Params or tags as MLflow accepts them."""
    return {safe_name(name): _shorten(str(redact_all(value))) for name, value in values.items()}


def safe_name(name: str) -> str:
    """A name that serves as an MLflow key or a folder. A checksum keeps changed names apart."""
    safe = re.sub(r"[^\w.\- ]|^\.|^$", "_", name)[:LONGEST_NAME]
    return name if safe == name else f"{safe}-{zlib.crc32(name.encode(errors='replace')):08x}"


def _shorten(text: str) -> str:
    text = text.encode(errors="replace").decode().replace("\0", "")  # what a database cannot hold
    ending = f"... (whole in {RECORD_FILE})"
    return text if len(text) <= LONGEST_VALUE else text[: LONGEST_VALUE - len(ending)] + ending
