"""The Python interface, which the command calls too. Each function imports what it needs when it is called."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ablate.errors import InputError, InputTypeError, nearest
from ablate.experiment.caller import left_as_found

if TYPE_CHECKING:
    from ablate.experiment.result import StudyResult

QUESTION_KEYS = ("metric", "target", "margin", "level", "scale")
NUMBERS: dict[str, type] = {"margin": float, "level": float, "clips": int}  # among the settings of `load`


def probe(*settings: Any, **keywords: Any) -> "StudyResult":
    """Find where a model breaks, as `ablate probe` does, and draft a recipe. The result's `curves` are the numbers.

    Args:
        settings: overrides and mappings, as for `study`.
        keywords: more settings. `predictor` is your trained model: a function that takes a list of clips and their
            sample rate, and returns an answer for each. Without one, the reference model is trained. `candidates` also
            takes transforms, and `site` is a folder of unlabelled recordings.

    Example:
        >>> import ablate
        >>> def loudness(clips, sample_rate):
        ...     return [float(abs(clip).max()) for clip in clips]
        >>> small = {"data.train_clips": 10, "data.held_out_clips": 10}
        >>> result = ablate.probe("task=regress", small, predictor=loudness, labels=False, candidates=["gain"])
        demo...
        >>> result.curves["setting"].tolist()[:2]
        ['−3 dB of gain', '−6 dB of gain']
    """
    with left_as_found():
        from ablate.commands.calls import engine_call
        from ablate.commands.probe import run_probe
        from ablate.config.reading import probe_spec

        with engine_call("probe", settings, keywords) as composer:
            return replace(run_probe(probe_spec(composer)), config_dir=composer.call.config_dir)


def study(*settings: Any, **keywords: Any) -> "StudyResult":
    """Find out which augmentations help, as `ablate study` does, and write the report to `results/<name>/`.

    Runs that the store already holds are not trained again. Runs that fail are left out and listed in the result's
    `failed`; if all fail, that is an error.

    Args:
        settings: the shell's overrides, such as `"noise=white"`, and mappings, such as `{"data.path": folder}`.
        keywords: more settings. `candidates` also takes transforms, `model` an encoder class, `trainer` a function,
            `design` and `task` a class, `base` a `Compose`, and `data` a pandas table with a row for each clip.

    Example:
        >>> import ablate
        >>> from ablate.augment import Noise
        >>> small = {"data.train_clips": 10, "data.held_out_clips": 10, "train.epochs": 1}
        >>> ablate.study(small, candidates=[Noise(snr_db=(5, 20)), "pitch"], seeds=2, dry_run=True)
        demo...
          baseline: seeds 0, 1
          pitch: seeds 0, 1
          noise: seeds 0, 1
        ...
    """
    with left_as_found():
        from ablate.commands.calls import engine_call
        from ablate.commands.study import run_study
        from ablate.config.reading import study_spec

        with engine_call("study", settings, keywords) as composer:
            return replace(run_study(study_spec(composer)), config_dir=composer.call.config_dir)


def tune(*settings: Any, **keywords: Any) -> "StudyResult":
    """Find the best recipe that a budget allows, and confirm it against a default, as `ablate tune` does.

    Args:
        settings: overrides and mappings, as for `study`.
        keywords: as for `study`, and `budget` (runs, or a time such as "20m"), `target` (conditions, or their
            weights), `guard` (the largest loss by condition), `site`, `noises`, `rooms` and `preset`.

    Example:
        >>> import ablate
        >>> def fit(transforms, seed, splits, score):
        ...     return {"accuracy": (0.5 + 0.2 * len(transforms.waveform.transforms) + seed % 3 / 100, True)}
        >>> small = {"data.train_clips": 10, "data.held_out_clips": 10, "hydra.launcher.n_jobs": 1}
        >>> result = ablate.tune(small, candidates=["noise"], trainer=fit, conditions=None, budget=4)
        demo...
        >>> result.confirmation.query("condition == 'mean'")[["arm", "gain"]].round(2).values.tolist()
        [['baseline', 0.0], ['default', 0.2], ['recipe', 0.2]]
    """
    with left_as_found():
        from ablate.commands.calls import engine_call
        from ablate.commands.tune import run_tune
        from ablate.config.reading import tune_spec

        with engine_call("tune", settings, keywords) as composer:
            return replace(run_tune(tune_spec(composer)), config_dir=composer.call.config_dir)


def confirm(name: str, /, *settings: Any, **keywords: Any) -> "StudyResult":
    """Train a tune's baseline, default and recipe again under other settings, as `ablate confirm` does.

    The result is stored beside the tune's, under its name and the settings that changed.

    Args:
        name: the tune's.
        settings, keywords: what is to change, such as the model, the epochs or the test data.

    Example:
        >>> import ablate
        >>> small = {"data.train_clips": 10, "data.held_out_clips": 10, "train.epochs": 1, "conditions": None}
        >>> _ = ablate.tune(small, "hydra.launcher.n_jobs=1", candidates=["noise"], budget=4, seeds=2, name="first")
        demo...
        >>> ablate.confirm("first", "train.epochs=2", "hydra.launcher.n_jobs=1").name
        demo...
        'first@train.epochs=2'
    """
    with left_as_found():
        from ablate.commands.confirm import confirm

        return confirm(str(name), settings, keywords)


def train(*settings: Any, **keywords: Any) -> "StudyResult":
    """Train one run, as `ablate train` does. With `multirun=True`, train every combination of the alternatives.

    Args:
        settings: overrides and mappings, as for `study`.
        keywords: as for `study`. All `candidates` are switched on together. In a sweep, a list of seeds or of a
            group's options gives alternatives.

    Example:
        >>> import ablate
        >>> from ablate.augment import Gain
        >>> small = {"data.train_clips": 10, "data.held_out_clips": 10, "train.epochs": 1}
        >>> result = ablate.train("noise=white", small, candidates=[Gain()], seed=1)
        demo...
        >>> result.runs[["arm", "seed", "condition"]].values.tolist()[0]
        ['gain+noise', 1, 'clean']
    """
    with left_as_found():
        from ablate.commands.calls import engine_call
        from ablate.commands.train import train_one, train_sweep, train_with_sweeper
        from ablate.config.reading import run_spec, sweep_specs

        with engine_call("train", settings, keywords) as composer:
            if not composer.call.multirun:
                result = train_one(run_spec(composer))
            else:
                result = (
                    train_with_sweeper(composer) if composer.has_other_sweeper else train_sweep(sweep_specs(composer))
                )
            return replace(result, config_dir=composer.call.config_dir)


def load(name: str, *settings: Any, **keywords: Any) -> "StudyResult":
    """The result of any stored study or sweep, finished or not, as `ablate report` gives it.

    Args:
        name: the study's name, in the store of the working folder or at `MLFLOW_TRACKING_URI`.
        settings: overrides, such as `"target=noisy"`, and mappings, for the keys below.
        keywords: `out` is a folder to write the report to; without it, none is written. `config_dir` is where your
            own design or transforms have moved to. `metric`, `target`, `margin`, `level` and `scale` ask a sweep
            another question. `clips=4` adds that many training clips to the report, before and after the recipe.

    Example:
        >>> import ablate
        >>> small = {"data.train_clips": 10, "data.held_out_clips": 10, "train.epochs": 1}
        >>> _ = ablate.train(small, name="first")
        demo...
        >>> ablate.load("first", target="noisy").runs["arm"].unique().tolist()
        ['baseline']
    """
    given = _load_settings([*settings, keywords])
    clips = given.pop("clips", 0)
    out, config_dir = (Path(at).expanduser() if (at := given.pop(key, None)) else None for key in ("out", "config_dir"))
    with left_as_found(config_dir):
        from ablate.commands.stored import load_stored

        result = load_stored(str(name), given, out, clips)
        return replace(result, config_dir=config_dir or result.config_dir)


def _load_settings(settings: list[Any]) -> dict[str, Any]:
    given: dict[str, Any] = {}
    for item in settings:
        if isinstance(item, str) and "=" in item:
            key, _, text = item.partition("=")
            try:
                given[key] = NUMBERS.get(key, str)(text)
            except ValueError:
                raise InputError(f"{key} must be a number, not {text!r}") from None
        elif hasattr(item, "keys"):
            given |= item
        else:
            raise InputTypeError(f"a setting is a KEY=VALUE string, a mapping or a keyword, not {item!r:.80}")
    for key, value in given.items():
        if key not in (known := (*QUESTION_KEYS, "out", "config_dir", "clips")):
            raise InputError(f"load has no setting {key}; {nearest(str(key), known)}")
        if key not in NUMBERS and not isinstance(value, str | os.PathLike | None):
            raise InputTypeError(f"{key} must be text, not {value!r:.80}")
    return {key: value for key, value in given.items() if value is not None}
