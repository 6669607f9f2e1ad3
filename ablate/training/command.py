"""A user's own training script in place of our loop."""

import difflib
import math
import os
import re
import shlex
import shutil
import signal
from collections.abc import Mapping, Sequence
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path
from tempfile import TemporaryDirectory

from ablate.augment import Compose
from ablate.augment.core import witness
from ablate.data import Corpus, Split
from ablate.errors import DivergedError, InputError, MissingFileError, RunFailedError
from ablate.files import work_folder
from ablate.training.child import run_child
from ablate.training.printed import read_scores
from ablate.training.result import Result

PLACEHOLDERS = ("recipe", "seed", "split", "out")
PLACEHOLDER = re.compile(r"\{(" + "|".join(PLACEHOLDERS) + r")\}")
EXAMPLE = "trainer.command='python train.py --recipe {recipe} --seed {seed} --split {split}'"
STREAMS = ("stdout.txt", "stderr.txt")
MOST_KEPT_BYTES = 5_000_000  # of each stream, from its end
SHOWN_LINES, SHOWN_WIDTH = 8, 300  # of each stream, when a run fails
SECONDS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
JOB_FOLDER: ContextVar[Path] = ContextVar("JOB_FOLDER")  # a study's, which clears what a killed worker leaves there
OUR_WARNING = re.compile(r"UserWarning: (.*(time_axis|expects audio from -1 to 1).*)")  # nobody watches the stream
SHELL_ONLY = re.compile(r"[|;&]{1,2}|\d?>>?(&\d)?|<|\$\w+|\$\{\w+\}")


class ScriptFailedError(RunFailedError):
    """Its message ends as the script's output does, and `files` holds all of that output."""

    def __init__(self, cause: str, files: dict[str, bytes]) -> None:
        lines = [cause]
        for name, content in files.items():
            end = [line for line in content.decode().splitlines() if line.strip()][-SHOWN_LINES:]
            lines += [f"{name} ends:", *(f"  {line:.{SHOWN_WIDTH}}" for line in end)] if end else []
        super().__init__("\n  ".join(lines))
        self.files = files


class CommandTrainer:
    """The `Trainer` that starts a program for each run, and reads the scores from the last line that it prints.

    Args:
        command: the program and its arguments, as a line or a list. `{recipe}`, `{seed}`, `{split}` and `{out}` are
            filled in, and no shell is involved.
        lower_is_better, higher_is_better: metrics whose direction their names do not tell.
        timeout: the longest that a run may take: seconds, or a time such as `90m`.
    """

    scores_conditions = True
    metrics = None
    default_metric = None
    threads = None

    def __init__(
        self,
        command: str | Sequence[str],
        lower_is_better: Sequence[str] = (),
        higher_is_better: Sequence[str] = (),
        timeout: float | str | None = None,
    ) -> None:
        self.words, self.timeout = _words(command), None if timeout is None else _seconds(timeout)
        self.placeholders = [name for name in PLACEHOLDERS if any(f"{{{name}}}" in word for word in self.words)]
        if both := set(lower_is_better) & set(higher_is_better):
            raise InputError(f"{min(both)} is in both trainer.lower_is_better and trainer.higher_is_better")
        self.directions = dict.fromkeys(lower_is_better, False) | dict.fromkeys(higher_is_better, True)

    def check(self, bins: int) -> None:
        program, *arguments = self.words
        if not shutil.which(program):
            hint = "put its interpreter before it, as in python train.py" if Path(program).is_file() else "check PATH"
            hint = f"no shell sets variables here, so write env {program} ..." if "=" in program else hint
            raise MissingFileError(f"trainer.command: there is no program {program} to run; {hint}")
        if arguments and re.fullmatch(r"[^-{=][^{=]*\.(py|sh)", arguments[0]) and not Path(arguments[0]).exists():
            raise MissingFileError(f"trainer.command: there is no file {arguments[0]} in {Path.cwd()}")

    def chance_scores(self, split: Split) -> dict[str, float]:
        return {}

    def train(
        self, corpus: Corpus, conditions: Mapping[str, Split], transforms: Compose, *, seed: int, split: str
    ) -> Result:
        return self.run(transforms, seed=seed, split=split)

    def run(self, transforms: Compose, *, seed: int, split: str) -> Result:
        """In `changed`, the result has a 0 for each augmentation that the script was not seen to apply."""
        parent = JOB_FOLDER.get(None) or work_folder("jobs/single")
        with TemporaryDirectory(prefix="run-", dir=parent, ignore_cleanup_errors=True) as name:
            folder = Path(name)
            recipe, out, applied = folder / "recipe.yaml", folder / "out", folder / "applied"
            transforms.save(recipe)
            out.mkdir()
            applied.mkdir()
            values = {"recipe": recipe, "seed": seed, "split": split, "out": out}
            words = [PLACEHOLDER.sub(lambda found: str(values[found[1]]), word) for word in self.words]
            environment = {"PYTHONUNBUFFERED": "1", **os.environ, witness.VARIABLE: str(applied)}
            with (folder / STREAMS[0]).open("wb") as stdout, (folder / STREAMS[1]).open("wb") as stderr:
                # Windows would look beside its own program first, and find a venv's base interpreter.
                status = run_child(
                    [shutil.which(words[0]) or words[0], *words[1:]], environment, stdout, stderr, self.timeout
                )
            # Without the folder's passing name, runs that fail alike are listed together.
            output = {stream: _end_of(folder / stream).replace(folder.name, "run") for stream in STREAMS}
            names = [leaf.name for leaf in transforms.leaves() if not leaf.preprocessing]
            unseen = {name: 0.0 for name in names if not witness.mark_of(applied, name).exists()}
        files = {stream: text.encode() for stream, text in output.items()}
        if status != 0:
            raise ScriptFailedError(f"The script {self._fate(status)}.{self._shell_hint()}", files)
        try:
            scores = read_scores(output[STREAMS[0]])
        except (InputError, DivergedError) as error:
            raise ScriptFailedError(f"The script gave no scores: {error}.{self._shell_hint()}", files) from None
        notes = [f"The script was not seen to apply {', '.join(unseen)}."] if unseen else []
        if warned := OUR_WARNING.search(output[STREAMS[1]]):
            notes.append(f"The recipe may have been given the wrong input. It warned: {warned[1].strip()}.")
        return Result(scores, self.directions, changed=unseen, notes=notes, files=files)

    def _fate(self, status: int | None) -> str:
        if status is None:
            return f"timed out: it was stopped after {self.timeout:g} s, its trainer.timeout"
        if status > 0:
            return f"ended with exit status {status}"
        cause = ", as when memory runs out" if status == -9 else ""
        return f"was ended by signal {-status} ({signal.strsignal(-status)}){cause}"

    def _shell_hint(self) -> str:
        word = next(filter(SHELL_ONLY.fullmatch, self.words), None)
        return f" No shell is involved, so it was given {word} as an argument." if word else ""


def _words(command: object) -> list[str]:
    if isinstance(command, str):
        try:
            command = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command.replace("\\\n", ""))
        except ValueError as error:
            raise InputError(f"trainer.command cannot be split into words: {str(error).lower()}") from None
    if not (isinstance(command, list | tuple) and command and all(type(word) in (str, int, float) for word in command)):
        raise InputError(f"trainer.command must be a program with its arguments, as in {EXAMPLE}")
    words = [re.sub(r"(^|=)~(?=/)", lambda found: f"{found[1]}{Path.home()}", str(word)) for word in command]
    for typed in re.findall(r"(?<!\$)\{(\w+)\}", " ".join(words)):
        meant = difflib.get_close_matches(typed.lower(), PLACEHOLDERS, n=1, cutoff=0.8)
        if meant and typed not in PLACEHOLDERS:
            raise InputError(f"trainer.command has no placeholder {{{typed}}}; did you mean {{{meant[0]}}}?")
    return words


def _seconds(timeout: object) -> float:
    with suppress(ValueError):
        found = re.fullmatch(r"(.*?) ?(min|[smhd]?)", str(timeout).strip().lower())
        if found and 0 < (seconds := float(found[1]) * SECONDS[found[2]]) < math.inf:
            return seconds
    raise InputError(f"trainer.timeout must be seconds, or a time such as 90m or 2h, not {timeout!r:.60}")


def _end_of(path: Path) -> str:
    with path.open("rb") as file:
        left_out = file.seek(max(path.stat().st_size - MOST_KEPT_BYTES, 0))
        return (f"[{left_out:,} bytes left out]\n" if left_out else "") + file.read().decode(errors="replace")
