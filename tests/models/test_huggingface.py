"""Whole checkpoints as predictors."""

import json

import numpy as np
import pytest
import soundfile
import torch
import transformers

import ablate
from ablate.models import HuggingFacePredictor
from ablate.tasks.asr import plain_text
from examples.an4_whisper import Transcriber
from tests.models.checkpoints import WAVEFORM, extractor_for, save

CLIPS = [np.random.default_rng(size).normal(0, 0.1, size).astype(np.float32) for size in (4000, 9000)]


def saved(model_class, folder, **settings):
    torch.manual_seed(0)
    model = model_class(transformers.Wav2Vec2Config(**WAVEFORM, initializer_range=0.5, **settings)).eval()
    model.save_pretrained(folder)
    extractor_for("wav2vec2").save_pretrained(folder)
    return model


def logits(model, clip):
    return model(**extractor_for("wav2vec2")(clip, sampling_rate=16000, return_tensors="pt")).logits[0].detach()


def test_a_classifier_answers_as_it_does_by_itself_and_can_be_probed(working_folder):
    model = saved(transformers.Wav2Vec2ForSequenceClassification, "mine", id2label=dict(enumerate("abcdefg")))
    for kind, output in [("label", lambda values: values.softmax(0)), ("tags", torch.sigmoid)]:
        for clip, scores in zip(CLIPS, HuggingFacePredictor("mine", kind=kind)(CLIPS, 16000), strict=True):
            assert [scores[label] for label in "abcdefg"] == pytest.approx(output(logits(model, clip)), abs=1e-5)
    saved(transformers.Wav2Vec2ForSequenceClassification, "mine", num_labels=1)
    small = {"data.train_clips": 6, "data.held_out_clips": 4, "labels": False, "task": "regress"}
    result = ablate.probe(small, "predictor=huggingface", "predictor.name=mine", candidates=["noise"])
    assert set(result.curves.clean) == {0} and result.curves.score.min() > 0


def test_a_ctc_model_brings_its_decoder(tmp_path):
    model, vocabulary = saved(transformers.Wav2Vec2ForCTC, tmp_path, vocab_size=5), ["<pad>", "|", "A", "B", "C"]
    (tmp_path / "vocab.json").write_text(json.dumps({token: number for number, token in enumerate(vocabulary)}))
    (tokenizer := transformers.Wav2Vec2CTCTokenizer(tmp_path / "vocab.json")).save_pretrained(tmp_path)
    expected = [tokenizer.decode(logits(model, clip).argmax(1)) for clip in CLIPS]
    assert all(expected) and HuggingFacePredictor(tmp_path)(CLIPS, 16000) == expected


def test_a_checkpoint_without_the_head_is_refused(tmp_path):
    save("wav2vec2", tmp_path)
    with pytest.raises(ValueError, match="is a Wav2Vec2Model, which has no head"):
        HuggingFacePredictor(tmp_path, kind="label")
    with pytest.raises(FileNotFoundError, match=r"cannot load predictor\.name"):
        HuggingFacePredictor(tmp_path / "nothing" / "here")


def test_whisper_transcribes_real_speech(real_data):
    [file] = real_data.glob("an4/**/an391-mjwl-b.*")
    clip, rate = soundfile.read(file, dtype="float32")
    try:
        transcriber = Transcriber()
    except FileNotFoundError:
        pytest.skip("whisper-tiny cannot be downloaded")
    assert plain_text(transcriber([clip], rate)[0]) == "enter two nine eight one"
