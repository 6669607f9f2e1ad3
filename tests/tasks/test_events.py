import sys
from types import ModuleType

import numpy as np
import pandas as pd
import pytest
import torch

from ablate.augment import Batch, Event, Mixup
from ablate.tasks import Events
from ablate.tasks.heads.frames import frame_targets
from tests.tasks.corpora import corpus_of, values_of

CLASSES = ["bell", "cat", "dog"]
TIMES = np.arange(81) / 16  # exact in binary, so that no boundary depends on rounding


def test_f1_equals_that_of_sed_scores_eval(monkeypatch):
    # Imported by way of sed_eval and not used here. It needs pkg_resources, which setuptools has dropped.
    monkeypatch.setitem(sys.modules, "dcase_util", ModuleType("dcase_util"))
    from sed_scores_eval import collar_based, segment_based
    from sed_scores_eval.base_modules.scores import create_score_dataframe

    to_numpy = pd.DataFrame.to_numpy  # pandas 3 gives read-only views, which the oracle's compiled part refuses
    monkeypatch.setattr(pd.DataFrame, "to_numpy", lambda frame: to_numpy(frame, copy=True))

    random = np.random.default_rng(0)
    truths, predictions, frames = [], [], {}
    for clip in range(40):
        truth, predicted, is_on = [], [], np.zeros((80, 3))
        for column, label in enumerate(CLASSES):
            for start in (5, 45):
                span = np.array([start + random.integers(4), start + random.integers(12, 30)])
                if random.random() < 0.7:
                    truth.append(Event(label, *TIMES[span]))
                if random.random() < 0.7:
                    span += random.integers(-4, 5, 2)
                    predicted.append(Event(label, *TIMES[span]))
                    is_on[slice(*span), column] = 1
        truths.append(tuple(truth))
        predictions.append(predicted)
        frames[str(clip)] = create_score_dataframe(is_on, TIMES, CLASSES)
    corpus = corpus_of("events", "events", truths, seconds=5)
    scores = Events(corpus).score(predictions, corpus.splits["valid"])

    listed = {str(clip): [(e.onset, e.offset, e.label) for e in truth] for clip, truth in enumerate(truths)}
    by_segment = segment_based.fscore(frames, listed, dict.fromkeys(frames, 5.0), 0.5, segment_length=1.0)[0]
    by_event = collar_based.fscore(frames, listed, 0.5, onset_collar=0.2, offset_collar=0.2, offset_collar_rate=0.2)[0]
    assert 0.2 < by_event["micro_average"] < 0.8
    expected = {"segment_f1": by_segment["micro_average"], "event_f1": by_event["micro_average"]}
    assert values_of(scores) == pytest.approx(expected)
    assert scores.per_class == pytest.approx({label: by_segment[label] for label in CLASSES})


def test_one_real_event_matches_only_one_detection():
    corpus = corpus_of("events", "events", [(Event("dog", 0.1, 0.3),)])
    scores = Events(corpus).score([[Event("dog", 0.1, 0.18), Event("dog", 0.22, 0.3)]], corpus.splits["valid"])
    assert values_of(scores)["event_f1"] == pytest.approx(2 / 3)


def test_frame_targets_are_the_share_of_each_frame_that_an_event_covers():
    batch = Batch(torch.zeros(1, 5, 2), 10, events=[[Event("cat", 0.15, 0.4)]])
    expected = torch.zeros(1, 5, 3)
    expected[0, :, 1] = torch.tensor([0, 0.5, 1, 1, 0])
    torch.testing.assert_close(frame_targets(batch, CLASSES), expected)


def test_mixup_mixes_frame_targets_as_it_mixes_clip_labels():
    events = [[Event(label, 0, 1)] for label in CLASSES]
    mixed = Mixup(alpha=5, seed=0)(Batch(torch.randn(3, 100), 100, labels=torch.eye(3), events=events))
    assert mixed.labels.max() < 1
    torch.testing.assert_close(frame_targets(mixed, CLASSES), mixed.labels[:, None].expand(3, 100, 3))


def test_detections_are_smoothed_and_end_with_their_clip():
    corpus = corpus_of("events", "events", [(Event("dog", 0, 1),)])
    head = Events(corpus, smoothing_seconds=0.2).head(1, balance=False)
    head.output = torch.nn.Identity()
    logits = torch.tensor([0.0, 1, 0, 0, 1, 1, 0, 1, 1, 1, 1, 1])[None, :, None] - 0.5
    assert head.predict(Batch(logits, 10, lengths=[10])) == [[Event("dog", 0.4, 1.0)]]


def test_the_best_constant_guess_keeps_the_common_labels_on():
    events = (Event("dog", 0, 4), Event("cat", 0, 4), Event("bell", 0, 0.5))
    corpus = corpus_of("events", "events", [events], seconds=5)
    assert Events(corpus).chance_scores(corpus.splits["valid"])["segment_f1"] == pytest.approx(2 * 8 / (9 + 10))
