from collections import Counter

import pytest

from ablate.data import Clip
from ablate.data.kinds import LABEL
from ablate.data.splits.splitting import divide

SHARES = {"train": 0.7, "valid": 0.15, "test": 0.15}


def parts(clips, seed=0):
    return dict(zip(clips, divide(clips, SHARES, LABEL, seed), strict=True))


def test_each_class_is_spread_by_the_shares():
    clips = [Clip(f"{row}", label="rare" if row < 20 else "common") for row in range(220)]
    counts = Counter((clip.label, part) for clip, part in parts(clips).items())
    assert [counts["rare", part] for part in SHARES] == [14, 3, 3]
    assert [counts["common", part] for part in SHARES] == [140, 30, 30]


def test_the_split_follows_the_seed_and_not_the_order_of_the_rows():
    clips = [Clip(f"{row}", label=f"{row % 3}") for row in range(60)]
    assert parts(clips) == parts(clips[::-1])
    assert parts(clips) != parts(clips, seed=1)


@pytest.mark.parametrize("seed", range(3))
def test_groups_stay_whole_in_any_letter_case(seed):
    clips = [Clip(f"{row}", label=f"{row % 3}", group=f"{'gG'[row % 2]}{row // 6}") for row in range(120)]
    placed = {(clip.group.lower(), part) for clip, part in parts(clips, seed).items()}
    assert len(placed) == 20
    assert Counter(part for _, part in placed) == {"train": 14, "valid": 3, "test": 3}


@pytest.mark.parametrize("seed", range(8))
def test_a_speaker_with_most_of_the_clips_is_trained_on(seed):
    clips = [Clip(f"{row}", label="a", group="keen" if row < 80 else f"g{row % 3}") for row in range(100)]
    assert parts(clips, seed)[clips[0]] == "train"


def test_too_few_groups_are_parted_rather_than_leaving_a_split_empty():
    clips = [Clip(f"{row}", label="a", group=f"g{row % 2}") for row in range(20)]
    assert Counter(parts(clips).values()) == {"train": 14, "valid": 3, "test": 3}
