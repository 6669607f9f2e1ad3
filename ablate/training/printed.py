"""The scores that a training script prints as its last line."""

import json
import math

from ablate.directions import usual_direction
from ablate.errors import DivergedError, InputError

EXAMPLE = '{"street": {"wer": 0.21}} or {"accuracy": 0.9}'
# The columns of runs.csv
COLUMNS = {"arm", "seed", "phase", "split", "fold", "condition", "status", "error", "run_id", "link", "seconds"}


def read_scores(output: str) -> dict[str, dict[str, float]]:
    """By condition, then by metric. Scores without a condition are those of `clean`."""
    try:
        printed = json.loads(output.strip().rpartition("\n")[2].rpartition("\r")[2], parse_int=float)
    except (ValueError, RecursionError):
        printed = None
    if not (isinstance(printed, dict) and printed):
        raise InputError(f"its last line is not JSON such as {EXAMPLE}: end with print(json.dumps(scores))")
    scores = printed if all(isinstance(each, dict) and each for each in printed.values()) else {"clean": printed}
    for metric, score in (pair for metrics in scores.values() for pair in metrics.items()):
        if metric in COLUMNS:
            raise InputError(f"{metric} is a column of the table of runs: leave it out, or give it another name")
        if not isinstance(score, float):
            raise InputError(f"{metric} is {json.dumps(score):.60}: print numbers alone, as in {EXAMPLE}")
        if not math.isfinite(score):
            raise DivergedError(f"{metric} is {score}: the run diverged")
    inner = {metric for metrics in scores.values() for metric in metrics}
    if {usual_direction(name) for name in scores} <= {True, False} and "clean" in inner:
        raise InputError(f"it names the metric before the condition: turn them round, as in {EXAMPLE}")
    return scores
