"""What a command costs before its work begins, in CPU seconds of all its processes, against the first release."""

import argparse
import compileall
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import numpy as np
import psutil
import soundfile
from released import COMMIT, environments

CLASSES, CLIPS, RATE = 5, 100, 16000
SCRIPT = "touch started; sleep 60"  # it costs nothing, and holds the tune still while its time is read


def write_clips(folder: Path) -> None:
    """A second of noise each, in a folder for each class."""
    random = np.random.default_rng(0)
    for number in range(CLIPS):
        file = folder / f"class{number % CLASSES}" / f"{number}.wav"
        file.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(file, random.uniform(-0.3, 0.3, RATE), RATE)


def start(folder: Path, environment: Mapping[str, str], *arguments: str) -> psutil.Popen:
    own_files = {"ABLATE_HOME": str(folder / ".ablate"), "MLFLOW_TRACKING_URI": "sqlite:///mlflow.db"}
    command = [sys.executable, "-m", "ablate", *arguments]
    with (folder / "log").open("w") as log:
        return psutil.Popen(command, cwd=folder, env={**environment, **own_files}, stdout=log, stderr=log)


def cpu_seconds(process: psutil.Process) -> float:
    """Its own, and those of its descendants, living or ended."""
    return sum(sum(each.cpu_times()[:4]) for each in [process, *process.children(recursive=True)])


def data(folder: Path, environment: Mapping[str, str], clips: Path) -> float:
    before = psutil.Process().cpu_times()
    if start(folder, environment, "data", "data=folder", f"data.path={clips}").wait():
        sys.exit((folder / "log").read_text())
    return sum(psutil.Process().cpu_times()[2:4]) - sum(before[2:4])


def tune(folder: Path, environment: Mapping[str, str]) -> float:
    (folder / "train.sh").write_text(SCRIPT)
    process = start(folder, environment, "tune", "trainer.command='sh train.sh {recipe} {seed} {split}'")
    while not (folder / "started").exists():
        if process.poll() is not None:
            sys.exit((folder / "log").read_text())
        time.sleep(0.05)
    seconds = cpu_seconds(process)
    process.terminate()
    process.wait()
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    repeats = parser.parse_args().repeats
    times: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    with TemporaryDirectory() as name:
        scratch = Path(name)
        write_clips(clips := scratch / "clips")
        sides = environments(scratch)
        for environment in sides.values():
            compileall.compile_dir(Path(environment["PYTHONPATH"], "ablate"), quiet=1)  # as pip does
        for _ in range(repeats):
            for side, environment in sides.items():
                folder = Path(mkdtemp(dir=scratch))
                times[f"`ablate data` on {CLIPS} clips"][side].append(data(folder, environment, clips))
                times["the same again"][side].append(data(folder, environment, clips))
                empty = Path(mkdtemp(dir=scratch))
                times["a script's tune, until its first run starts"][side].append(tune(empty, environment))
    print(f"| work | now | `{COMMIT}` | ratio |\n|---|---|---|---|")
    for work, by_side in times.items():
        now, before = (statistics.median(by_side[side]) for side in ("now", COMMIT))
        print(f"| {work} | {now:.2f} s | {before:.2f} s | {before / now:.1f}x |")


if __name__ == "__main__":
    main()
