"""How the cores and GPUs of one machine are shared out."""

import os

import joblib

from ablate.training.state import gpu_count

WORKERS_PER_GPU = 4  # each holds its own CUDA context, so one per core would fill the card


def local_workers(n_jobs: int, threads: int | None, device: str) -> int:
    """How many runs train at a time, for `n_jobs` as joblib counts them."""
    if n_jobs != -1:
        return joblib.effective_n_jobs(n_jobs)
    count = max(joblib.cpu_count() // (threads or 1), 1)
    return min(count, WORKERS_PER_GPU * len(usable_gpus(device)) or count)


def usable_gpus(device: str) -> list[str]:
    """The GPUs that the runs may use, as CUDA_VISIBLE_DEVICES names them."""
    count, visible = gpu_count(), os.environ.get("CUDA_VISIBLE_DEVICES")
    names = (visible.split(",") if visible else [str(number) for number in range(count)])[:count]
    return [] if device == "cpu" else names[:1] if ":" in device else names
