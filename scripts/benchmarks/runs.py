"""Time whole training runs beside the first release, compare their scores, and print a Markdown table."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from released import COMMIT, environments
from scipy import stats

ARABIC = ["data=manifest", "data.path={data}/field/arabic-commands/index.csv", "train.epochs=36"]
FSDD = ["data=fsdd", "data.path={data}/fsdd", "train.epochs=24"]
AN4 = ["task=asr", "data=an4", "data.path={data}/an4", "model=conv2d_text", "train.epochs=20"]
ROWS = {
    "arabic-keywords": [*ARABIC, "base=keywords.yaml"],
    "fsdd-keywords": [*FSDD, "base=keywords.yaml"],
    "an4-speech": [*AN4, "base=speech.yaml"],
    "arabic-none": ARABIC,
    "fsdd-none": FSDD,
}


def serve() -> None:
    """Be one side: train each line of overrides as a worker would, and answer with its CPU seconds and its score."""
    time.perf_counter = time.process_time  # by which a run times itself
    import ablate
    from ablate.augment import Compose
    from ablate.tracking import Store

    ours = []
    if Path(ablate.__file__).parents[1].name != COMMIT:
        from ablate.execution.allocator import keep_freed_memory

        keep_freed_memory()
        ours = ["++data.rules=1"]  # the release's splits
    for preset in ("keywords", "speech"):
        Compose.preset(preset).save(f"{preset}.yaml")
    answers, sys.stdout = sys.stdout, sys.stderr
    for line in sys.stdin:
        [run] = Store().runs(ablate.train(*json.loads(line), *ours, "hydra.launcher.n_jobs=1").name)
        score = statistics.fmean(scores[run.about["metric"]] for scores in run.scores.values())
        print(json.dumps([run.seconds, 100 * score]), file=answers, flush=True)


def ask(side: subprocess.Popen, overrides: list[str]) -> list[float]:
    print(json.dumps(overrides), file=side.stdin, flush=True)
    return json.loads(side.stdout.readline())


def compare(row: str, overrides: list[str], sides: list[subprocess.Popen], seeds: int) -> str:
    for side in sides:  # decodes the audio and fills the caches
        ask(side, [*overrides, "train.epochs=2", f"name={row}"])
    turns = [[ask(side, [*overrides, f"seed={seed}", f"name={row}-{seed}"]) for side in sides] for seed in range(seeds)]
    (seconds, scores), (old_seconds, old_scores) = (zip(*side, strict=True) for side in zip(*turns, strict=True))
    now, before = statistics.median(seconds), statistics.median(old_seconds)
    low, high = stats.ttest_rel(scores, old_scores).confidence_interval()
    score, old_score = statistics.fmean(scores), statistics.fmean(old_scores)
    difference = f"{score - old_score:+.1f} ({low:+.1f} to {high:+.1f})"
    return (
        f"| {row} | {now:.1f} | {before:.1f} | **{before / now:.1f}x** | {score:.1f} | {old_score:.1f} | {difference} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"some of {', '.join(ROWS)} (default: all)")
    parser.add_argument("--data", type=Path, required=True, help="the folder of corpora that docs/results.md describes")
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    data = arguments.data.expanduser().absolute()
    print(f"| run | CPU s | {COMMIT} | ratio | score | {COMMIT} | difference, with its 95% interval |")
    print("|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as cleanup:
        sides = []
        for name, environment in environments(Path(scratch)).items():
            (folder := Path(scratch, f"{name}-runs")).mkdir()
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            command = [sys.executable, __file__, "--serve"]
            sides.append(
                cleanup.enter_context(subprocess.Popen(command, cwd=folder, env=environment, text=True, **pipes))
            )
        for row in arguments.rows or ROWS:
            print(compare(row, [each.format(data=data) for each in ROWS[row]], sides, arguments.seeds), flush=True)


if __name__ == "__main__":
    serve() if sys.argv[1:] == ["--serve"] else main()
