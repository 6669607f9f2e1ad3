import numpy as np
import pytest
import torch
from sklearn.feature_selection import r_regression
from sklearn.metrics import mean_absolute_error

from ablate.augment import Batch, Concatenate, EventMix, Mixup
from ablate.errors import InputError
from ablate.tasks import Regress
from ablate.tasks.regress import correlation
from tests.tasks.corpora import corpus_of, values_of


def task_of(numbers, held_out=None, **options):
    corpus = corpus_of("number", "value", list(numbers), held_out=held_out)
    return Regress(corpus, **options), corpus.splits["valid"]


@pytest.mark.parametrize("slope", [1, -0.3])
def test_the_metrics_equal_those_of_scikit_learn(slope):
    random = np.random.default_rng(0)
    ages = random.uniform(18, 80, 50)
    guesses = slope * ages + random.normal(0, 10, 50)
    task, split = task_of(ages)
    expected = {"mae": mean_absolute_error(ages, guesses), "correlation": r_regression(guesses[:, None], ages)[0]}
    assert values_of(task.score(guesses.tolist(), split)) == pytest.approx(expected)


def test_resampling_the_tally_moves_the_correlation_as_resampling_the_clips_does():
    random = np.random.default_rng(0)
    truth = random.normal(size=500)
    guesses = truth + random.normal(0, 0.5, 500)
    shares, resamples = correlation(guesses, truth).numerator[:, 0], random.integers(500, size=(200, 500))
    again = [np.corrcoef(guesses[rows], truth[rows])[0, 1] for rows in resamples]
    assert shares[resamples].mean(1).std() == pytest.approx(np.std(again), rel=0.05)


def test_the_constant_guess_is_the_median_and_has_no_correlation():
    task, split = task_of([1, 2, 2, 11])
    assert task.chance_scores(split) == {"mae": 2.5, "correlation": 0}


def test_the_loss_is_the_same_in_any_unit_and_predictions_are_in_that_unit():
    losses, frames = [], torch.randn(3, 5, 4)
    for numbers in ([1.0, 2, 6], [1100.0, 1200, 1600]):
        head = task_of(numbers)[0].head(4, balance=False)
        encoded = Batch(frames, 25, labels=torch.tensor(numbers)[:, None])
        losses.append(head.loss(encoded).item())
        assert head.predict(encoded) == [numbers[1]] * 3
    assert losses[0] == pytest.approx(losses[1])


def test_a_held_out_split_of_one_number_is_scored_with_a_warning():
    task, split = task_of([20, 30], held_out=[25, 25])
    assert values_of(task.score([24, 28], split)) == {"mae": 2, "correlation": 0}
    assert "Every clip of the valid split has the number 25" in task.warnings[0]


def test_what_cannot_be_learnt_is_refused():
    task, _ = task_of([1, 2])
    assert task.check([Mixup(), Concatenate()]) == []
    for mistake, cause in [
        (lambda: task.check([EventMix()]), "use mixup"),
        (lambda: task.check([Concatenate(labels="union")]), "has one number"),
        (lambda: task.head(4, balance=True), "no classes to balance"),
        (lambda: task_of([3, 3]), "every training clip has the number 3"),
        (lambda: task_of([3, 1e40]), "larger unit"),
        (lambda: task_of([1, 2], unit=["years"]), "task.unit"),
    ]:
        with pytest.raises(InputError, match=cause):
            mistake()
