"""Which way a metric runs, as far as its name tells."""

import re

LOWER = r"loss|errors?|err|[cdejmpsw]er|mae|r?mse|nll|ppl|perplexity|(min)?dcf|mcd|miss|false|far|f[nrp]r|cost"
HIGHER = r"acc|accuracy|f|auc|auroc|m?ap|precision|recall|uar|bleu|psds|pesq|stoi|(si)?s[dn]r|ccc|correlation|score"


def usual_direction(metric: str) -> bool | None:
    """Whether higher is better, going by a name such as `eval_wer` or `f1`. None for a name that does not tell."""
    words = re.findall("[a-z]+", re.sub(r"_per_.*", "", metric.lower()))
    for pattern, higher_is_better in ((LOWER, False), (HIGHER, True)):
        if any(re.fullmatch(pattern, word) for word in words):
            return higher_is_better
    return None
