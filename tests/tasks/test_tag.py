import numpy as np
import pytest
import torch
from sklearn import metrics

from ablate.analysis.scores import Influence
from ablate.augment import Batch, Concatenate, EventMix, Mixup
from ablate.errors import InputError
from ablate.tasks import Tag
from tests.tasks.corpora import corpus_of, values_of


def tagged(truth):
    corpus = corpus_of("tags", "value", [tuple(np.array([*"ABCDE"])[np.flatnonzero(row)].tolist()) for row in truth])
    return Tag(corpus), corpus.splits["valid"]


def drawn(seed, clips=60):
    random = np.random.default_rng(seed)
    truth = random.random((clips, 5)) < [0.1, 0.2, 0.3, 0.5, 0.8]
    return truth, (truth + random.normal(-0.5, 0.7, truth.shape)).round(seed % 3)  # rounding makes ties


@pytest.mark.parametrize("seed", range(3))
def test_the_metrics_equal_those_of_scikit_learn(seed):
    truth, logits = drawn(seed)
    task, split = tagged(truth)
    scores = task.score(list(logits), split)
    expected = {f"{way}_f1": metrics.f1_score(truth, logits > 0, average=way) for way in ("macro", "micro")}
    assert values_of(scores) == pytest.approx({"map": metrics.average_precision_score(truth, logits), **expected})
    assert list(scores.per_class.values()) == pytest.approx(
        metrics.average_precision_score(truth, logits, average=None)
    )


def test_the_tally_gives_map_the_error_that_resampling_the_clips_does():
    truth, logits = drawn(2, clips=300)
    task, split = tagged(truth)
    tally = task.score(list(logits), split).tallies["map"]
    error = np.linalg.norm(Influence.of_tally(tally.numerator, tally.denominator, np.full(300, "")).values)
    resamples = np.random.default_rng(0).integers(300, size=(150, 300))
    again = [metrics.average_precision_score(truth[rows], logits[rows]) for rows in resamples]
    assert error == pytest.approx(np.std(again), rel=0.15)


def test_a_tag_without_a_positive_clip_is_left_out_of_the_means_and_named():
    corpus = corpus_of("tags", "value", [("cat",), ("dog",), ("owl",)], held_out=[("cat",), ("dog",), ()])
    task = Tag(corpus)
    scores = task.score(list(np.array([[1, -1, 1], [-1, 1, -1], [-1, -1, -1]])), corpus.splits["valid"])
    assert values_of(scores) == pytest.approx({"map": 1, "macro_f1": 1, "micro_f1": 0.8})
    assert list(scores.per_class) == ["cat", "dog"]
    assert [warning.rpartition(": ")[2] for warning in task.warnings] == ["owl.", "owl."]


def test_a_constant_guess_scores_the_mean_share_of_the_tags():
    task, split = tagged([[1, 0], [1, 0], [1, 0], [1, 1]] * 50)
    assert task.chance_scores(split) == pytest.approx({"map": 0.625, "macro_f1": 0.7, "micro_f1": 8 / 9}, abs=0.02)


def test_mixers_combine_the_tags_and_the_loss_is_binary_cross_entropy():
    task, split = tagged([[1, 1, 0], [0, 1, 1]])
    assert EventMix(seed=0)(split.batch([0, 1])).labels.tolist() == [[1, 1, 1]] * 2
    assert task.check([EventMix(), Mixup(), Concatenate(labels="union")]) == []
    with pytest.raises(InputError, match="concatenate=tags"):
        task.check([Concatenate(labels="blend")])
    labels = Mixup(alpha=10**6, seed=0)(split.batch([0, 1])).labels
    assert labels.numpy() == pytest.approx(np.array([[0.5, 1, 0.5]] * 2), abs=0.01)
    head, encoded = task.head(4, balance=False).eval(), Batch(torch.randn(2, 5, 4), 25, labels=labels)
    chances = head(encoded).sigmoid()
    expected = -(labels * chances.log() + (1 - labels) * (1 - chances).log()).sum() / 2
    assert head.loss(encoded).item() == pytest.approx(expected.item())
