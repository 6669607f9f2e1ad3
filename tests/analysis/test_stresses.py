"""A probe's findings as data, on scores whose truth is known."""

import math

import numpy as np
import pytest

from ablate.analysis import Criteria
from ablate.analysis.scores import Influence
from ablate.analysis.stresses import Measured, Stresses, Taught

CLIPS = 400


def measured(hits, groups=None):
    hits = np.arange(CLIPS) < round(hits * CLIPS) if np.ndim(hits) == 0 else hits
    groups = np.full(len(hits), "") if groups is None else groups
    return Measured(hits.mean(), Influence.of_tally(1.0 * hits[:, None], np.ones((len(hits), 1)), groups))


def stresses(clean, curve, taught=None):
    return Stresses(Criteria(True), 0.1, measured(clean), {"x": list(map(measured, curve))}, taught or {})


@pytest.mark.parametrize(
    ("clean", "curve", "rule", "level"),
    [
        (0.9, [0.9, 0.85, 0.75, 0.2], "doubles", 2.5),
        (1.0, [1.0, 0.82, 0.5], "rises", 1.5),
        (0.5, [0.5, 0.4, 0.2], "halves", 2.5),
        (0.9, [0.5, 0.4], "doubles", 1),
        (0.9, [0.9, 0.88], "doubles", math.inf),
    ],
)
def test_a_break_lies_where_the_error_doubles_within_bounds_that_suit_any_model(clean, curve, rule, level):
    found = stresses(clean, curve)
    [weak] = found.breaks
    assert (found.bearable[0], weak.level) == (rule, pytest.approx(level))
    assert weak.earliest <= weak.level <= weak.latest


def test_a_model_that_guesses_has_no_breaks_and_is_taught_nothing():
    found = stresses(0.12, [0.1, 0.0])
    assert (found.beats_chance, found.breaks, found.lost_level("x")) == (False, [], None)


@pytest.mark.parametrize(
    ("clean", "changed", "degrades", "lesson"),
    [
        (0.9, 0.85, True, "learnt"),
        (0.9, 0.6, False, "partly"),
        (0.1, 0.9, False, "changes labels"),  # it reads the change off its traces, and clean clips have none
        (0.1, 0.9, True, "partly"),
        (0.9, 0.2, True, "hides labels"),
        (0.2, 0.2, True, "changes labels"),
    ],
)
def test_teaching_tells_what_is_not_learnt_from_what_cannot_be(clean, changed, degrades, lesson):
    found = stresses(0.9, [0.5, 0.2], {"x": Taught(2, measured(clean), measured(changed), degrades)})
    assert (found.lesson("x"), found.is_forbidden("x")) == (lesson, lesson == "changes labels")


def test_the_interval_of_a_break_holds_the_truth_although_speakers_differ():
    random, losses = np.random.default_rng(0), [0, 0.04, 0.08, 0.16, 0.3]
    groups, held, widths = (np.arange(CLIPS) % 10).astype(str), [], []
    for _ in range(300):
        frailty, luck = random.gamma(4, 1 / 4, 10)[np.arange(CLIPS) % 10], random.random(CLIPS)
        curve = [measured(luck > 0.12 + loss * frailty, groups) for loss in losses]
        [weak] = Stresses(Criteria(True), 0.1, curve[0], {"x": curve}).breaks
        widths.append(weak.latest - weak.earliest)
        held.append(weak.earliest <= 3.5 <= weak.latest)
    assert np.mean(held) > 0.95 and np.median(widths) <= 3


@pytest.mark.parametrize(("curve", "level"), [([0.9, 0.9, 0.6], 3), ([0.9, 0.5, 0.9], 1), ([0.7, 0.9], 0)])
def test_a_range_is_safe_while_its_strengths_together_keep_the_labels(curve, level):
    assert stresses(0.9, curve).safe_range("x") == level
