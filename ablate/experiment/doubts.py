"""What a corpus gives reason to doubt, before any run. Each doubt is a kind of caution, with its detail."""

from collections import defaultdict

from ablate.data import Corpus
from ablate.report.wording import listing

KEEP_RATINGS = ("shift",)  # the config groups that leave a rating of the sound as it is
FEW_GROUPS = 2  # in a class


def of_data(corpus: Corpus) -> dict[str, str]:
    if corpus.synthetic:
        return {"synthetic": ""}
    doubts = {}
    if corpus.may_rotate and not corpus.splits["train"].group_count:  # so the splits were drawn clip by clip
        doubts["unknown groups"] = ""
    if corpus.leaks:
        doubts["leak"] = " ".join(corpus.leaks[:2])
    if confounded := _confounded_classes(corpus):
        doubts["confounded"] = listing(confounded, 4)
    return doubts


def _confounded_classes(corpus: Corpus) -> list[str]:
    """The classes that are trained on a few groups which give no other class, so that the group gives them away."""
    train = corpus.splits["train"]
    classes_of, groups_of = defaultdict(set), defaultdict(set)
    for clip in train.clips if train.kind.shares_classes else ():
        for name in train.kind.classes(clip):
            classes_of[clip.group or clip.name].add(name)
            groups_of[name].add(clip.group or clip.name)
    named = {clip.group for clip in train.clips}
    return [
        name
        for name, groups in sorted(groups_of.items())
        if len(groups) <= FEW_GROUPS and all(group in named and len(classes_of[group]) == 1 for group in groups)
    ]
