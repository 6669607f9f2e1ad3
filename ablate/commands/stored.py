"""`ablate report`: the result of whatever is stored under a name."""

import re
import shlex
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ablate.analysis.criteria import check_whole
from ablate.config.goal import target_of
from ablate.errors import InputError
from ablate.experiment import publishing
from ablate.experiment.records import StoredRuns, stored_plan
from ablate.experiment.result import StudyResult
from ablate.tracking import Store
from ablate.tracking.outbox import Outbox

MOST_CLIPS = 24


def load_stored(name: str, question: Mapping[str, Any], out: Path | None, clips: int = 0) -> StudyResult:
    """`question` holds what is to be asked differently: metric, target, margin, level or scale."""
    check_whole("clips", clips, 0, MOST_CLIPS)
    store = Store(create=False)
    plan = stored_plan(store, name)
    if question and plan.kind != "sweep":
        # Another question would have led to other runs, so this recipe and its confirmation would not answer it.
        raise InputError(
            f"a {plan.kind}'s question steers its runs: run it again with the new setting, which reuses them"
        )
    Outbox(name).deliver(store)
    changes = {key: value for key, value in question.items() if key != "target"}
    changes |= {"weights": target_of(question["target"])} if "target" in question else {}
    plan = replace(plan, goal=replace(plan.goal, **changes))
    if "margin" in question and any(run.about["percent"] for run in store.newest_runs(name, 1)):
        plan.goal.check_fractions()

    config_dir, listening = _config_dir(plan.command), None
    sys.path += [str(config_dir)] if config_dir else []  # it may hold the design's code
    if clips:
        from ablate.commands.listen import played, samples  # late, as it brings in torch

        listening = publishing.Listening(clips, samples, played)
    stored, runs = (
        StoredRuns(store, name),
        store.runs(name, {entry.key for entry in plan.runs} if plan.kind != "sweep" else ()),
    )
    if out:
        result = publishing.publish(stored, plan, runs, out=out, listening=listening)
    else:
        result = publishing.summarise(stored, plan, runs, Path("results", name), listening)
    return replace(result, config_dir=config_dir)


def _config_dir(command: str) -> Path | None:
    words = shlex.split(command) if re.match(r"ablate (probe|study|tune|train -m) --config-dir ", command) else []
    return Path(words[words.index("--config-dir") + 1]).absolute() if words else None
