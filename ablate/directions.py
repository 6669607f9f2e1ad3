"""Which way a metric runs. A wrong guess would turn every verdict round, so only a whole, usual name tells."""

import re

LOWER = {"loss", "error_rate", "wer", "cer", "eer", "der", "mae", "mse", "rmse", "nll", "perplexity", "miss_rate"}
HIGHER = {
    *("accuracy", "acc", "f1", "macro_f1", "micro_f1", "segment_f1", "event_f1", "precision", "recall", "uar"),
    *("auc", "map", "correlation", "bleu", "pesq", "stoi", "si_sdr"),
}


def usual_direction(metric: str) -> bool | None:
    """Whether higher is better, for a name such as `wer` or `eval_loss`. None for any other."""
    name = re.sub(r"^(eval|val|valid|test)[_/]", "", metric.lower())
    return True if name in HIGHER else False if name in LOWER else None
