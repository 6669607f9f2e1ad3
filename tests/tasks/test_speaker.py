import numpy as np
import pytest
from scipy.stats import norm

from ablate.augment import Choice, Compose, Pitch, Speed
from ablate.tasks import Speaker
from ablate.tasks.speaker import equal_error_rate
from tests.tasks.corpora import corpus_of


@pytest.fixture
def corpus():
    return corpus_of("speaker", "speaker", "aabbcc")


@pytest.mark.parametrize("separation", [0, 1, 3])
def test_the_equal_error_rate_of_gaussian_scores_is_the_closed_form(separation):
    speakers = np.arange(300) % 4
    similarity = np.random.default_rng(0).normal(size=(300, 300)) + separation * (speakers[:, None] == speakers)
    assert equal_error_rate(similarity, speakers).value == pytest.approx(norm.cdf(-separation / 2), abs=0.006)


def test_perfect_embeddings_make_no_errors_and_a_constant_one_half(corpus):
    task, split = Speaker(corpus), corpus.splits["valid"]
    assert task.score(list(np.eye(3).repeat(2, 0)), split).tallies["eer"].value == 0
    assert task.chance_scores(split) == {"eer": 0.5}


def test_a_clip_is_never_compared_with_itself(corpus):
    eer = Speaker(corpus).score(list(np.eye(6)), corpus.splits["valid"]).tallies["eer"]
    assert eer.denominator.tolist() == [[1, 4]] * 6
    assert eer.value == 0.5


@pytest.mark.parametrize(
    ("transform", "warns"),
    [
        (Speed(factor=(0.95, 1.05)), False),
        (Pitch(semitones=(-1, 1)), False),
        (Pitch(semitones=(-2, 2), p=0), False),
        (Speed(factor=Choice(0.9, 1.0)), True),
        (Compose([Pitch(semitones=(0, 1.5))]), True),
    ],
)
def test_speed_and_pitch_beyond_one_voice_get_a_warning(corpus, transform, warns):
    assert ["another speaker" in warning for warning in Speaker(corpus).check([transform])] == [True] * warns


def test_speakers_with_one_clip_each_are_refused_before_training():
    with pytest.raises(ValueError, match="one of them with two clips"):
        Speaker(corpus_of("speaker", "speaker", "abc"))
