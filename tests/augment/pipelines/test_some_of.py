import numpy as np
import pytest
from scipy import stats

from ablate.augment import Batch, Choice, FreqMask, Gain, SomeOf

CLIPS = Batch(np.full((3000, 10), 0.5, np.float32), 8000, ids=range(3000), epoch=0)


def gains(**common):
    """Each takes off a power of two in dB, so a clip's level tells which ones ran."""
    return [Gain(-(2**index), **common) for index in range(4)]


def which_ran(out):
    return np.rint(-20 * np.log10(out.data[:, 0].numpy() / 0.5)).astype(int)


def test_every_pair_is_as_likely_and_the_record_says_which_ran():
    out = SomeOf(gains(), k=2, seed=0)(CLIPS)
    pairs, counts = np.unique(which_ran(out), return_counts=True)
    assert pairs.tolist() == [3, 5, 6, 9, 10, 12]
    assert stats.chisquare(counts).pvalue > 0.001
    assert np.array_equal(out.draws["someof"]["chosen"] @ [1, 2, 4, 8], which_ran(out))


@pytest.mark.parametrize(("k", "counts"), [((0, 2), {0, 1, 2}), (Choice(1, 4), {1, 4}), ("3", {3})])
def test_k_may_be_a_range_with_both_ends_or_a_choice(k, counts):
    out = SomeOf(gains(), k, seed=0)(CLIPS)
    assert set(np.bitwise_count(which_ran(out))) == counts
    assert np.array_equal(out.draws["someof"]["applied"], which_ran(out) > 0)


def test_the_chosen_keep_their_own_p():
    assert np.bitwise_count(which_ran(SomeOf(gains(p=0.5), seed=0)(CLIPS))).mean() == pytest.approx(1, abs=0.05)


def test_strength_scales_the_members_and_keeps_k():
    stronger = SomeOf([Gain(-1), Gain(-2, p=0.3)], k=(1, 2), p=0.8).at_strength(2)
    assert stronger.in_words() == "1 to 2 of (a gain of -2 dB; a gain of -4 dB, on 60% of clips), on 80% of clips"


@pytest.mark.parametrize(
    ("members", "k", "message"),
    [
        (gains(), (1, 5), "k can be 5, but there are only 4"),
        (gains(), 1.5, "k takes whole numbers"),
        ([Gain(), FreqMask()], 1, "SomeOf needs augmentations, all for waveforms or all for features"),
    ],
)
def test_a_choice_that_cannot_be_made_is_refused(members, k, message):
    with pytest.raises(ValueError, match=message):
        SomeOf(members, k)
