"""The commands, their flags and their help."""

import sys
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NoReturn

from ablate.config import groups
from ablate.errors import nearest

COMMANDS = {
    "data": ("show what a study would see of your data, and train nothing", "data=folder data.path=~/clips"),
    "probe": ("find where a model breaks, and draft a recipe", "data=folder data.path=~/clips"),
    "tune": ("find the best recipe within a budget, and confirm it", "data=folder data.path=~/clips budget=20m"),
    "confirm": ("try a tune's recipe again under other settings", "clips-tune train.epochs=40"),
    "study": ("find out which augmentations help", "data=folder data.path=~/clips"),
    "train": ("train one run, or a sweep with -m", "-m noise=none,white seed=0,1,2 name=grid"),
    "report": ("list the studies, rebuild a report, or analyse any table of scores", "grid"),
    "preview": ("write a page to listen to augmentations and look at them", "noise=white reverb=room"),
    "export": ("write augmented copies of the training split", "noise=white --copies 3 --out augmented"),
    "replay": ("write one training example as a stored run heard it", "grid noise --seed 0 --epoch 2 --example 17"),
    "ui": ("open MLflow's UI on the runs", "grid"),
}

SETTINGS = """\
settings (--cfg job shows them all, with their values):
  name=digits              the MLflow experiment and the folder under results/
  data.path=~/clips        where the data is; data.sample_rate, data.max_hours
  noise.snr_db=[5,15]      a parameter: a number, a [low,high] range or 'a|b|c'
  specaug=mild,sm          alternatives
  base=recipe.yaml         augmentation that is on in every arm
  metric=macro_f1          what decides, with target=clean, noisy, reverberant or your own condition
  train.epochs=50          also features.bins, model._target_, trainer._target_
"""
DATA_GROUPS = ("data", "task")
DATA_SETTINGS = """\
settings (--cfg job shows them all, with their values):
  data.path=~/clips             a folder or a table; or data.train, data.valid and data.test
  data.columns.label=species    a table's own name for a field
  data.speaker_pattern='_(.+)_' finds the speaker in a clip's name
  data.label_pattern='^(.+)_'   finds the label there
  data.window=10                cut long recordings into clips of this many seconds
  site=~/recordings             set unlabelled audio from where the model will listen beside the clips
  data.skip_bad=true            leave out the clips that cannot be used
"""
PROBE_SETTINGS = """\
settings (--cfg job shows them all, with their values):
  data.path=~/clips                 where the clips are; with a predictor they need no splits, and no labels
  predictor._target_=mine.predict   your model, as predict(clips, sample_rate); by default the reference model
  predictor.name=NAME               with predictor=huggingface: a checkpoint on the hub, or a folder
  candidates=[noise,bursts]         the augmentations to try; by default twelve
  noise.snr_db=20,10,5              strengths of your own, from mild to severe
  site=~/recordings                 unlabelled audio from where the model will listen; with data=none, measure only it
  max_clips=500                     the most clips to score
  split=test                        score a predictor on one split of the data only
  labels=false                      score it against its own answers on the clean clips
  dry_run=true                      list the strengths
"""
MORE_SETTINGS = {
    "study": """\
  candidates=[pitch,gain]  groups to try at their usual option
  site=~/recordings        unlabelled audio from where the model will listen: judge by that place
  seeds=5                  seeds per arm, or auto
  folds=1                  keep the validation split; by default a small one is rotated with the training split
  dry_run=true             list the runs and estimate the time
""",
    "tune": """\
  budget=auto              a search only where it may pay; or runs in all, as 75; or a time, as 20m or 2h
  preset=recipe.yaml       the default to start from: a recipe, such as a probe's, or speech, keywords or sounds
  candidates=[pitch,gain]  groups to tune; by default the task's usual ones and the preset's
  noises=~/noise           your recordings for noise; likewise rooms=~/rirs
  site=~/recordings        unlabelled audio from where the model will listen: tune for that place
  target=clean:1,noisy:2   the conditions to average, and their weights; by default all alike
  guard.clean=0.01         the largest loss allowed on a condition
  folds=1                  keep the validation split; by default a small one is rotated with the training split
  dry_run=true             list the strengths and estimate the time
""",
}


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def parse(argv: Sequence[str]) -> Namespace:
    if not argv or argv[0] in ("-h", "--help"):
        print("Find out by experiment which augmentations help your audio model.\n")
        for command, (purpose, example) in COMMANDS.items():
            print(f"  {command:9}{purpose}\n{'':13}ablate {command} {example}")
        print("\n`ablate tune` or `ablate study` alone runs a demo. `ablate COMMAND --help` shows a command's options.")
        sys.exit(0)
    command, *rest = argv
    if command not in COMMANDS:
        _Parser("ablate").error(f"there is no command {command!r}; {nearest(command, COMMANDS)}")
    purpose, example = COMMANDS[command]
    parser = _Parser(
        f"ablate {command}",
        description=f"{purpose[0].upper()}{purpose[1:]}. For example:\n  ablate {command} {example}",
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    _add_flags(parser, command)
    parser.set_defaults(command=command)
    # Intermixed, since Hydra's own parser rejects a flag between two overrides.
    arguments, unknown = parser.parse_known_intermixed_args(rest)
    if unknown:
        flags = parser.format_usage().replace("[", " ").replace("]", " ").split()
        parser.error(f"unknown argument {unknown[0]}; {nearest(unknown[0], [f for f in flags if f[0] == '-'])}")
    return arguments


def _add_flags(parser: ArgumentParser, command: str) -> None:
    add = parser.add_argument
    if command != "ui":
        add("--config-dir", "-cd", type=_path, metavar="DIR", help="a folder with config groups of your own")
    if command == "confirm":
        add("name", help="the tune")
        add("overrides", nargs="*", metavar="KEY=VALUE", help="what is to change: the model, the epochs, the data")
    if command in ("data", "probe", "tune", "study", "train", "preview", "export"):
        add("overrides", nargs="*", metavar="KEY=VALUE", help="Hydra overrides")
        add("--cfg", choices=["job", "hydra", "all"], help="print the config and stop")
        shown = {group: names for group, names in groups.options().items() if command != "data" or group in DATA_GROUPS}
        for unread in ("design",) if command == "probe" else ("predictor",):
            shown.pop(unread, None)
        options = [f"  {group:{max(map(len, shown)) + 2}}{', '.join(names)}" for group, names in shown.items()]
        usual = SETTINGS + MORE_SETTINGS.get(command, "")
        settings = {"data": DATA_SETTINGS, "probe": PROBE_SETTINGS}.get(command, usual)
        parser.epilog = "\n".join(["groups (choose with GROUP=OPTION):", *options, "", settings])
    if command in ("study", "train"):
        add("--multirun", "-m", action="store_true", help="sweep over the alternatives, as a study always does")
    if command == "preview":
        add("--out", type=_path, default="preview.html", help="the page (default: preview.html)")
    if command == "export":
        add("--out", type=_path, default="export", help="a new folder (default: export)")
        copies = parser.add_mutually_exclusive_group()
        copies.add_argument("--copies", type=int, default=1, metavar="N", help="copies of each clip (default: 1)")
        copies.add_argument("--three-speeds", action="store_true", help="one copy each at speed 0.9, 1.0 and 1.1")
    if command == "replay":
        add("name", help="the tune, study or sweep")
        add("arm", help="such as noise+speed, or recipe")
        add("--seed", type=int, help="by default the arm's lowest")
        add("--epoch", type=int, default=0)
        add("--example", type=int, default=0, help="its number in the run's draws.parquet")
        add("--out", type=_path, default="replay.wav", help="the audio; the features go beside it as .npy")
    if command in ("report", "ui"):
        add("name", nargs="?", help="a study or sweep")
    if command == "ui":
        add("--port", type=int, default=5000)
    if command == "report":
        add("--scores", type=_path, metavar="TABLE", help="a table with the columns arm, seed and the metric")
        add("--metric", help="the metric that decides")
        direction = partial(parser.add_mutually_exclusive_group().add_argument, dest="higher_is_better", default=None)
        direction("--lower-is-better", action="store_false", help="the table's metric is an error or a loss")
        direction("--higher-is-better", action="store_true", help="it is a score")
        add("--baseline", default="baseline", metavar="ARM", help="the table's arm without augmentation")
        add("--target", metavar="CONDITION", help="the condition that decides")
        add("--margin", type=float, help="the smallest gain worth having")
        add("--level", type=float, help="joint confidence of the intervals (default: 0.95)")
        add("--scale", choices=["points", "ratio"])
        add(
            "--clips",
            type=int,
            nargs="?",
            const=4,
            metavar="N",
            help="add N clips before and after the recipe, or that flipped in a probe",
        )
        add("--out", type=_path, metavar="DIR", help="where to write (default: results/NAME)")


def _path(text: str) -> Path:
    return Path(text).expanduser()
