"""A trainer that takes no time, notes each run in a diary, and misbehaves on request.

The requests come through the environment, so that a run's identity is the same with and without them.
"""

import json
import os
import random
import signal
import time
from contextlib import suppress
from pathlib import Path


def train(transforms, seed, splits, score, learning_rate=0.1):
    steps = {step.name: step for step in transforms.transforms}
    arm = "+".join(sorted(steps.keys() & {"noise", "gain", "shift"})) or "baseline"
    diary = Path(os.environ["TOY_DIARY"])
    with diary.open("a") as lines:
        print(arm, seed, score, file=lines)
    fault = json.loads(os.environ.get("TOY_FAULTS", "{}")).get(f"{arm} {seed}")
    if fault == "raise":
        raise RuntimeError("the toy broke")
    if fault == "exit":
        raise SystemExit(0)
    if fault == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    if fault == "fill the disk":
        with suppress(OSError), Path("ballast").open("wb", buffering=0) as ballast:
            while True:
                ballast.write(bytes(4096))
    while fault == "wait" and not diary.with_name("go").exists():
        time.sleep(0.02)
    effect = sum(size * steps[name].p for name, size in (("noise", 0.2), ("gain", 0.1)) if name in steps)
    accuracy = 0.4 + learning_rate + effect + random.Random(f"{arm} {seed} {score}").gauss(0, 0.005)
    return {"accuracy": (float("nan") if fault == "diverge" else accuracy, True)}
