"""The first release as a peer: its source, taken from git, runs on the packages that are installed now."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
COMMIT = "e2df457"
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


def environments(scratch: Path) -> dict[str, dict[str, str]]:
    """For `now` and for the release, the variables with which `python -m ablate` runs that source."""
    source = scratch / COMMIT
    source.mkdir()
    archive = subprocess.run(["git", "archive", COMMIT, "ablate", "conf"], cwd=ROOT, capture_output=True, check=True)
    subprocess.run(["tar", "-x"], cwd=source, input=archive.stdout, check=True)
    return {
        side: os.environ | ONE_THREAD | {"PYTHONPATH": str(at)} for side, at in {"now": ROOT, COMMIT: source}.items()
    }
