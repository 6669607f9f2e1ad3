"""Time one tune by the clock on one core and on two, and note its workers' memory. It needs Linux and idle cores."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil


def watched(arguments: list[str], folder: Path, cores: list[int] | None = None) -> tuple[float, float]:
    """Return the seconds that a command of ablate takes, and the most megabytes that one of its workers held."""
    pinned = ["taskset", "--cpu-list", ",".join(map(str, cores))] if cores else []
    environment = os.environ | {"ABLATE_HOME": ".ablate", "MLFLOW_TRACKING_URI": "sqlite:///mlflow.db"}
    start, peak = time.perf_counter(), 0
    with (folder / "log").open("w") as log:
        command = [*pinned, sys.executable, "-m", "ablate", *arguments]
        process = psutil.Popen(command, cwd=folder, env=environment, stdout=log, stderr=subprocess.STDOUT)
        while process.poll() is None:
            with suppress(psutil.Error, OSError, IndexError):  # a worker may end at any moment
                for child in process.children():
                    peak = max(peak, int(Path(f"/proc/{child.pid}/status").read_text().split("VmHWM:")[1].split()[0]))
            time.sleep(0.5)
    if process.returncode:
        raise SystemExit((folder / "log").read_text())
    return time.perf_counter() - start, peak * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fsdd", type=Path, required=True, help="the Free Spoken Digit Dataset")
    parser.add_argument("overrides", nargs="*", default=["budget=42"], help="for the tune")
    arguments = parser.parse_args()
    tune = ["tune", "data=fsdd", f"data.path={arguments.fsdd.expanduser().absolute()}", *arguments.overrides]
    cores, costs = sorted(os.sched_getaffinity(0)), []
    for count in (2, 1):
        with tempfile.TemporaryDirectory() as folder:
            costs.append(watched(tune, Path(folder), cores[:count]))
        print(f"On {count} of the cores, the tune takes {costs[-1][0]:.0f} s.", flush=True)
    (on_two, megabytes), (on_one, _) = costs
    print(f"Two cores take {on_two / on_one:.2f} of the time of one. A worker holds at most {megabytes:,.0f} MB.")


if __name__ == "__main__":
    main()
