import copy
import io
import pickle

import numpy as np
import pytest
import torch
from scipy import stats

from ablate.augment import Batch, Choice, Compose, Gain, Noise, Random
from ablate.augment.core.randomness import Streams
from ablate.usercode.live import digest_of

CLIPS = np.full((4, 200), 0.1, dtype=np.float32)


def many():
    return Random(("test",), np.arange(20_000))


def gains(transform, **fields):
    return transform(Batch(CLIPS, 8000, **fields)).draws["gain"]["gain_db"].tolist()


def test_numbers_are_uniform_and_unrelated_across_calls_columns_and_examples():
    random = many()
    columns = np.column_stack([*(random.uniform(2) for _ in range(10)), random.uniform(5)])
    assert stats.kstest(columns.ravel(), "uniform").pvalue > 0.001
    with_neighbours = np.column_stack([columns[:-1], columns[1:]])
    assert np.abs(np.corrcoef(with_neighbours.T) - np.eye(50)).max() < 0.035  # five standard errors


def test_a_call_gives_the_same_numbers_whatever_was_asked_before():
    narrow, wide = many(), many()
    for _ in range(12):
        assert np.array_equal(narrow.uniform(), wide.uniform(7)[:, 0])


def test_sampling_covers_a_range_or_a_choice_and_keeps_a_number():
    assert stats.kstest(many().sample((10, 25)), stats.uniform(10, 15).cdf).pvalue > 0.001
    values, counts = np.unique(many().sample(Choice(0.9, 1.0, 1.1)), return_counts=True)
    assert values.tolist() == [0.9, 1.0, 1.1]
    assert stats.chisquare(counts).pvalue > 0.001
    assert set(many().sample((3, 3))) == set(many().sample(3)) == {3}


@pytest.mark.parametrize("ids", [[17, 4, -1, 2**40], ["a.wav", "b.wav", "c.wav", "d.wav"]])
def test_a_draw_follows_the_id_and_not_the_place_in_the_batch(ids):
    forwards = gains(Gain(seed=0), ids=ids, epoch=np.int64(3))
    assert gains(Gain(seed=0), ids=ids[::-1], epoch=3) == forwards[::-1]
    assert len(set(forwards)) == 4


@pytest.mark.parametrize("ids", [[17, -1, 2**62], np.array([2**64 - 1, 0, 5], dtype=np.uint64), ["a", "b", "c"]])
def test_an_example_alone_gets_exactly_the_numbers_that_it_gets_in_a_batch(ids):
    def numbers(ids):
        random = Streams().open(Batch(CLIPS[: len(ids)], 8000, ids=ids, epoch=1), 7, "name")
        wide = [random.uniform(columns) for columns in (0, 1, 3, 20)]
        narrow = [random.sample(value) for value in ((-3.09, 2.92), (0, 5), 2, Choice(1, 2, 3))]
        return np.column_stack([*wide, *narrow, random.integers(3, 90), random.sample((0, 1), 2), random.seeds()])

    assert np.array_equal(np.vstack([numbers(ids[row : row + 1]) for row in range(3)]), numbers(ids))


def test_adding_a_transform_leaves_the_draws_of_the_others_as_they_were():
    batch = Batch(CLIPS, 8000, ids=range(4), epoch=0)
    alone = Compose([Noise(p=0.6)], seed=1)(batch).draws["noise"]
    np.testing.assert_equal(Compose([Gain(), Noise(p=0.6)], seed=1)(batch).draws["noise"], alone)


def test_without_ids_every_call_draws_afresh_and_a_seed_repeats_the_sequence():
    one, other = Gain(seed=0), Gain(seed=0)
    sequence = [gains(one), gains(one)]
    assert sequence[0] != sequence[1]
    assert [gains(other), gains(other)] == sequence
    assert gains(Gain()) != gains(Gain())


def test_ranks_draw_differently_and_a_spawned_worker_keeps_its_parents_rank(monkeypatch):
    monkeypatch.setenv("RANK", "1")
    of_rank_one, sent = gains(Gain(seed=0)), pickle.dumps(Gain(seed=0))
    in_its_process = gains(pickle.loads(sent))
    monkeypatch.delenv("RANK")
    assert gains(Gain(seed=0)) != of_rank_one
    assert gains(pickle.loads(sent)) == in_its_process != gains(copy.deepcopy(Gain(seed=0)))


def saved_and_loaded(value):
    torch.save(value, file := io.BytesIO())
    return torch.load(io.BytesIO(file.getvalue()), weights_only=isinstance(value, dict))


@pytest.mark.parametrize("seed", range(5))
def test_no_draw_comes_twice_in_a_family_of_copies_and_each_run_gives_the_same_ones(seed):
    ways = [copy.copy, copy.deepcopy, saved_and_loaded, lambda transform: transform.at_strength(1)]

    def run():
        family, random, drawn = [Compose([Gain()], seed=0)], np.random.default_rng(seed), []
        for step in random.integers(10, size=40):
            member = family[random.integers(len(family))]
            if step < len(ways):
                family.append(ways[step](member))
            else:
                drawn += gains(member)
        return drawn

    drawn = run()
    assert len(set(drawn)) == len(drawn) > 0
    assert run() == drawn


def test_one_pickle_loaded_for_each_clip_gives_each_its_own_draw_and_leaves_the_original_alone():
    original = Gain(seed=0)
    sent, clips = pickle.dumps(original), np.eye(24, dtype=np.float32) / 10
    assert len({pickle.loads(sent)(clip, 8000).max() for clip in clips}) == 24
    assert gains(original) == gains(Gain(seed=0))


def test_a_run_that_uses_a_transform_keeps_its_key_when_that_is_copied():
    transform = Gain(seed=0)
    before = digest_of(transform)
    pickle.dumps(transform)
    assert digest_of(transform) == before != digest_of(Gain(seed=1))


def test_a_resumed_transform_that_only_ever_sent_copies_sends_new_ones():
    sender, resumed = Gain(seed=0), Gain(seed=0)
    first = gains(copy.deepcopy(sender))
    resumed.load_state_dict(saved_and_loaded(sender.state_dict()))
    assert gains(copy.deepcopy(resumed)) == gains(copy.deepcopy(sender)) != first


@pytest.mark.parametrize("is_copy", [False, True])
def test_a_model_resumed_from_its_weights_goes_on_with_its_draws(is_copy):
    model, resumed, from_bare_weights = (torch.nn.Sequential(Compose([Gain()], seed=0)) for _ in range(3))
    model = copy.deepcopy(model) if is_copy else model
    before = [gains(model), gains(model)]
    weights = saved_and_loaded(model.state_dict())
    resumed.load_state_dict(weights)
    from_bare_weights.load_state_dict(dict(weights))  # as safetensors keeps them
    after = gains(model)
    assert gains(resumed) == after
    model.load_state_dict(weights)
    assert gains(model) != after
    assert gains(from_bare_weights) not in before
