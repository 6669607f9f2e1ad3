from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ablate.data import Clip
from ablate.data.kinds import LABEL
from ablate.data.splits.splitting import deal, divide

SHARES = {"train": 0.7, "valid": 0.15, "test": 0.15}


def parts(clips, seed=0):
    return dict(zip(clips, divide(clips, SHARES, LABEL, seed), strict=True))


def test_each_class_is_spread_by_the_shares():
    clips = [Clip(f"{row}", label="rare" if row < 20 else "common") for row in range(220)]
    counts = Counter((clip.label, part) for clip, part in parts(clips).items())
    assert [counts["rare", part] for part in SHARES] == pytest.approx([14, 3, 3], abs=1)
    assert [counts["common", part] for part in SHARES] == pytest.approx([140, 30, 30], abs=3)


def test_the_split_follows_the_seed_and_not_the_order_of_the_rows():
    clips = [Clip(f"{row}", label=f"{row % 3}") for row in range(60)]
    assert parts(clips) == parts(clips[::-1])
    assert parts(clips) != parts(clips, seed=1)


@pytest.mark.parametrize("seed", range(3))
def test_groups_stay_whole_in_any_letter_case(seed):
    clips = [Clip(f"{row}", label=f"{row % 3}", group=f"{'gG'[row % 2]}{row // 6}") for row in range(120)]
    placed = {(clip.group.lower(), part) for clip, part in parts(clips, seed).items()}
    assert len(placed) == 20
    assert Counter(part for _, part in placed) == pytest.approx({"train": 14, "valid": 3, "test": 3}, abs=1)


@pytest.mark.parametrize("seed", range(8))
def test_a_speaker_with_most_of_the_clips_is_trained_on(seed):
    clips = [Clip(f"{row}", label="a", group="keen" if row < 80 else f"g{row % 3}") for row in range(100)]
    assert parts(clips, seed)[clips[0]] == "train"


def test_too_few_groups_are_parted_rather_than_leaving_a_split_empty():
    clips = [Clip(f"{row}", label="a", group=f"g{row % 2}") for row in range(20)]
    assert Counter(parts(clips).values()) == {"train": 14, "valid": 3, "test": 3}


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 9)), min_size=12, max_size=60), st.integers(0, 99))
def test_training_has_every_class_however_they_lie_among_the_groups(rows, seed):
    clips = [Clip(f"{row}", label=f"c{label}", group=f"g{group}") for row, (label, group) in enumerate(rows)]
    trained = {clip.label for clip, part in parts(clips, seed).items() if part == "train"}
    assert trained == {clip.label for clip in clips}


@pytest.mark.parametrize("seed", range(20))
def test_the_one_recordist_of_a_class_is_trained_on(seed):
    clips = [Clip(f"{row}", label=f"{row % 3}", group=f"g{row // 6}") for row in range(60)]
    clips += [Clip(f"rare{row}", label="rare", group="g4") for row in range(6)]
    assert {part for clip, part in parts(clips, seed).items() if clip.group == "g4"} == {"train"}


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(st.lists(st.text("abc_12", min_size=1), min_size=1, unique=True), st.booleans(), st.integers(0, 99))
def test_added_clips_move_no_others_between_splits_or_folds(names, has_groups, seed):
    clips = [Clip(f"{row}", label=f"{row % 3}", group=f"g{row // 4}" if has_groups else None) for row in range(160)]
    more = clips + [Clip(f"new {name}", label="0", group=name if has_groups else None) for name in names]
    assert parts(clips, seed).items() <= parts(more, seed).items()
    assert deal(more, 3, LABEL)[:160] == deal(clips, 3, LABEL)


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.lists(st.integers(1, 30), min_size=3, max_size=6), st.floats(0.001, 0.45), st.booleans(), st.integers(0, 99))
def test_every_part_gets_a_whole_group_whatever_the_shares(sizes, share, has_test, seed):
    clips = [Clip(f"{g}-{n}", label="a", group=f"g{g}") for g, size in enumerate(sizes) for n in range(size)]
    shares = {"train": 1 - share * (1 + has_test), "valid": share} | ({"test": share} if has_test else {})
    placed = set(zip((clip.group for clip in clips), divide(clips, shares, LABEL, seed), strict=True))
    assert (len(placed), {part for _, part in placed}) == (len(sizes), set(shares))
