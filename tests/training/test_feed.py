"""However a run's batches are made, they are those that the transforms give for each step's clips."""

import threading
from itertools import chain

import numpy as np
import pytest
import torch

from ablate.augment import Bursts, Foreign, Gain, Mixup, Noise, Pitch, Reverb, Shift, Speed
from ablate.training import feed
from ablate.training.features import Features
from ablate.training.order import steps_of
from ablate.training.state import watching_cores
from tests.training.runs import arm, demo, run, weights_of

CHAIN = [Speed(p=0.3), Pitch(p=0.3), Shift(p=0.3), Reverb(p=0.3), Noise(p=0.3), Bursts(per_second=4, p=0.3)]


def fed(augmentations, corpus, on_gpu):
    split = corpus.splits["train"]
    steps = list(chain(*(steps_of(epoch, split, 5, seed=0, bucketed=False) for epoch in range(2))))
    return steps, feed.feed(Features(split, arm(augmentations, corpus)), steps, on_gpu=on_gpu)


@pytest.mark.parametrize("on_gpu", [False, True])
@pytest.mark.parametrize(("kind", "extra"), [("text", []), ("events", []), ("label", [Mixup(p=0.5)])])
def test_each_batch_is_exactly_its_clips_transformed_together(kind, extra, on_gpu, monkeypatch):
    monkeypatch.setattr(feed, "ROUND_SAMPLES", 150_000)
    monkeypatch.setattr("ablate.training.features.CHUNK_SAMPLES", 60_000)
    corpus = demo(kind)
    transforms = arm([*CHAIN, *extra], corpus)
    for step, batch in zip(*fed([*CHAIN, *extra], corpus, on_gpu), strict=True):
        expected = transforms(corpus.splits["train"].batch(step.indices, step.epoch))
        assert torch.equal(batch.data, expected.data) and torch.equal(batch.lengths, expected.lengths)
        assert (batch.epoch, batch.events, batch.transcripts) == (step.epoch, expected.events, expected.transcripts)
        np.testing.assert_array_equal(batch.labels, expected.labels)
        np.testing.assert_array_equal(batch.draws["noise"]["snr_db"], expected.draws["noise"]["snr_db"])


def test_for_a_gpu_the_next_epochs_batches_are_made_while_the_model_has_the_first(monkeypatch):
    made, augmented = threading.Event(), Features.augmented
    monkeypatch.setattr(Features, "augmented", lambda *given: (given[2] and made.set()) or augmented(*given))
    _, batches = fed([Gain()], demo(), on_gpu=True)
    assert next(batches).epoch == 0 and made.wait(30)
    batches.close()


def test_other_peoples_code_stays_in_the_runs_own_thread():
    threads = set()
    noting = Foreign(lambda samples, sample_rate: threads.add(threading.current_thread()) or samples)
    list(fed([noting], demo(), on_gpu=True)[1])
    assert threads == {threading.current_thread()}


def test_an_error_in_the_thread_reaches_the_run_and_ends_the_thread(monkeypatch):
    before, (_, batches) = threading.active_count(), fed([Gain()], demo(), on_gpu=True)
    monkeypatch.setattr(Features, "augmented", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        next(batches)
    assert threading.active_count() == before


def test_a_core_that_comes_free_during_a_run_changes_nothing_in_it():
    alone, answers = run(CHAIN, epochs=5), iter([False, False, True])
    with watching_cores(answers.__next__):
        helped = run(CHAIN, epochs=5)
    assert not list(answers)
    assert torch.equal(weights_of(alone[1]), weights_of(helped[1]))
    assert alone[0].files["draws.parquet"] == helped[0].files["draws.parquet"]
