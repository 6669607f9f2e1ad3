import numpy as np
import pytest
import torch

from ablate.augment import Batch
from ablate.tasks import Classify
from ablate.tasks.classify import miss_rate
from ablate.tasks.heads.clips import weighted_cross_entropy
from tests.tasks.corpora import corpus_of, values_of


def scored(truth, predicted):
    corpus = corpus_of("label", "label", truth)
    predictions = [np.array([float(label == name) for name in corpus.classes]) for label in predicted]
    return Classify(corpus).score(predictions, corpus.splits["valid"])


def test_a_class_that_is_never_predicted_counts_as_zero_in_macro_f1():
    scores = scored("AABB", "AAAA")
    assert values_of(scores) == pytest.approx({"accuracy": 1 / 2, "macro_f1": 1 / 3})
    assert scores.per_class == pytest.approx({"A": 2 / 3, "B": 0})


def test_each_example_keeps_its_own_score():
    accuracy = scored("ABCA", "ACCB").tallies["accuracy"]
    assert accuracy.numerator.ravel().tolist() == [1, 0, 1, 0]
    assert accuracy.denominator.ravel().tolist() == [1, 1, 1, 1]


@pytest.mark.parametrize(
    ("labels", "wake_word", "metric"),
    [("AABB", None, "accuracy"), ("AAAAAB", None, "macro_f1"), ("AAAAAB", "B", "miss_rate")],
)
def test_the_default_metric_suits_the_data(labels, wake_word, metric):
    assert Classify(corpus_of("label", "label", labels), wake_word).default_metric == metric


def test_chance_is_the_better_of_a_constant_guess_and_random_ones():
    corpus = corpus_of("label", "label", "AAAB" * 50)
    chance = Classify(corpus, wake_word="B").chance_scores(corpus.splits["valid"])
    assert chance == pytest.approx({"accuracy": 0.75, "macro_f1": 0.5, "miss_rate": 0.99}, abs=0.02)


@pytest.mark.parametrize(("false_accept_rate", "misses"), [(0, 3), (0.09, 3), (0.1, 2), (0.5, 1), (1, 0)])
def test_misses_are_counted_at_the_false_accept_rate(false_accept_rate, misses):
    confidence = np.array([*range(10), 9.5, 8.5, 6.5, 0.5])
    assert miss_rate(confidence, np.arange(14) >= 10, false_accept_rate).value == pytest.approx(misses / 4)


def test_a_wake_word_that_is_no_label_is_refused():
    with pytest.raises(ValueError, match=r"task\.wake_word"):
        Classify(corpus_of("label", "label", "AABB"), wake_word="hey")


@pytest.mark.parametrize(("balance", "weights"), [(False, [1, 1]), (True, [2 / 3, 2])])
def test_balancing_makes_each_class_weigh_the_same(balance, weights):
    assert Classify(corpus_of("label", "label", "AAAB")).head(4, balance).weights.tolist() == pytest.approx(weights)


def test_the_loss_of_a_mixed_label_is_the_mix_of_the_losses():
    def loss(label):
        batch = Batch(torch.zeros(1, 1, 1), 100, labels=torch.tensor([label]))
        return weighted_cross_entropy(torch.tensor([[2.0, -1.0]]), batch, torch.ones(2)).item()

    assert loss([0.7, 0.3]) == pytest.approx(0.7 * loss([1.0, 0.0]) + 0.3 * loss([0.0, 1.0]))
    assert loss([1.0, 0.0]) < loss([0.0, 1.0])
