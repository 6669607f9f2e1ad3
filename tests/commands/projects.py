"""Small corpora with a known truth, and MLflow's own view of a store."""

from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

RATE = 8000


def write_tones(folder, clips=80, seed=0):
    """Four classes that differ in nothing but pitch: a semitone apart, each clip a little out of tune."""
    random, time = np.random.default_rng(seed), np.arange(RATE // 4) / RATE
    for step in range(4):
        (folder / f"note {step}").mkdir(parents=True)
        for clip in range(clips):
            tone = np.sin(2 * np.pi * 1000 * 2 ** (random.normal(step, 0.2) / 12) * time + random.uniform(0, 6))
            audio = random.uniform(0.1, 0.5) * tone + random.normal(0, 1e-3, len(time))
            soundfile.write(folder / f"note {step}" / f"{clip}.wav", audio, RATE)


def write_noises(names, seed=0):
    random = np.random.default_rng(seed)
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(name, random.normal(0, 0.1, 2000), RATE)


def mlflow_table(name):
    """A row for each run of an experiment, with its name and its params, as `mlflow.search_runs` has them."""
    from mlflow import MlflowClient

    client = MlflowClient(f"sqlite:///{Path('mlflow.db').absolute()}")
    runs = client.search_runs([client.get_experiment_by_name(name).experiment_id])
    return pd.DataFrame(
        {"name": run.info.run_name, **{f"params.{key}": at for key, at in run.data.params.items()}} for run in runs
    )
