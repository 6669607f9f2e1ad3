import importlib.util
import json
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
import torch
import transformers
from safetensors.torch import load_file, save_file

from ablate import tasks, training
from ablate.augment import Batch, Compose, FreqMask, FreqWarp, LogMel, TimeMask, pad
from ablate.errors import AblateError, MissingFileError
from ablate.models import PretrainedEncoder
from ablate.models.checkpoint import Checkpoint
from ablate.training.network import Network
from tests.models.checkpoints import CONFIGS, save
from tests.training.runs import TASKS, conditions_of, demo

pytestmark = pytest.mark.filterwarnings("ignore:Support for mismatched key_padding_mask")  # from within WavLM
AST = "audio-spectrogram-transformer"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    root = tmp_path_factory.mktemp("checkpoints")
    return {name: (str(root / name), save(name, root / name)) for name in CONFIGS}


def noise(samples):
    return np.random.default_rng(samples).normal(0, 0.1, samples).astype(np.float32)


def features_of(folder, clips, rate=16000):
    data, lengths = pad(clips)
    return Compose(Checkpoint.find(folder).front_end(rate))(Batch(data, rate, lengths))


@pytest.mark.parametrize(
    ("name", "extractor", "frames"),
    [
        ("whisper", "WhisperFeatureExtractor", 50),
        (AST, "ASTFeatureExtractor", 48),
        ("wavlm", "Wav2Vec2FeatureExtractor", 50),
    ],
)
def test_the_front_end_is_the_models_own_at_any_rate_of_the_audio(saved, name, extractor, frames):
    ours = features_of(saved[name][0], [noise(4000), noise(6000)], rate=8000)
    [theirs] = getattr(transformers, extractor)()(soxr.resample(noise(4000), 8000, 16000), sampling_rate=16000).values()
    theirs = torch.tensor(theirs[0].T if name == "whisper" else theirs[0]).reshape(-1, ours.data.shape[2])
    assert (ours.sizes[0], ours.sample_rate) == (frames, 100)
    torch.testing.assert_close(ours.data[0, :frames], theirs[:frames], atol=2e-3, rtol=0)


@pytest.mark.parametrize("name", CONFIGS)
def test_at_full_length_the_output_is_that_of_transformers(saved, name):
    folder, model = saved[name]
    features = torch.randn(1, 200, features_of(folder, [noise(800)]).data.shape[2])
    ours, _ = PretrainedEncoder(folder).eval()(features, torch.tensor([200]))
    if name == "whisper":
        theirs = model.encoder(features.transpose(1, 2))[0]
    elif name == AST:
        theirs = model(torch.nn.functional.pad(features, (0, 0, 0, 6)))[0][:, 2:].view(1, 12, 20, 16).mean(1)
    else:
        theirs = model(features.flatten(1))[0]
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=0)


@pytest.mark.parametrize("name", CONFIGS)
def test_a_clip_of_any_length_hears_neither_padding_nor_neighbours(saved, name):
    batch = features_of(saved[name][0], [noise(size) for size in (13_000, 5, 70_000, 16_000, 9_321)])
    encoder = PretrainedEncoder(saved[name][0]).eval()
    together, counts = encoder(batch.data, batch.lengths)
    assert counts.tolist() == pytest.approx((batch.sizes / encoder.frame_stride).tolist(), abs=1)
    for row, size in enumerate(batch.lengths):
        alone, _ = encoder(batch.data[None, row, :size], size[None])
        torch.testing.assert_close(together[row, : counts[row]], alone[0], atol=1e-4, rtol=0)


@pytest.mark.parametrize("name", ["whisper", "wav2vec2"])
def test_the_built_in_specaugment_is_off(name, tmp_path):
    dropouts = dict.fromkeys(["hidden_dropout", "attention_dropout", "activation_dropout", "layerdrop"], 0.0)
    save(name, tmp_path, apply_spec_augment=True, mask_time_prob=0.5, mask_feature_prob=0.5, **dropouts)
    batch, encoder = features_of(tmp_path, [noise(16000)]), PretrainedEncoder(tmp_path)
    in_training, _ = encoder.train()(batch.data, batch.lengths)
    torch.testing.assert_close(in_training, encoder.eval()(batch.data, batch.lengths)[0])


def test_a_waveform_model_is_masked_between_its_convolutions_and_its_layers(saved):
    batch = features_of(saved["wav2vec2"][0], [noise(16000)])
    network = Network(tasks.Classify(demo()), lambda: PretrainedEncoder(saved["wav2vec2"][0]), 160, training.Settings())
    mask = TimeMask(width=10, count=1)
    masked, encoded = network.augment(batch, mask), network(batch, mask, train=True)
    assert (masked.data.shape, masked.sample_rate, encoded.sample_rate) == ((1, 49, 16), 50, 50)
    assert [int((each.data == 0).all(2).sum()) for each in (masked, encoded)] == [10, 0]


@pytest.mark.parametrize(
    ("name", "kind", "freeze", "learning"),
    [
        ("whisper", "text", 0, {"conv1", "conv2", "layers.0", "layers.1", "layer_norm"}),
        ("whisper", "speaker", 1, {"layers.1", "layer_norm"}),
        ("hubert", "label", 1, {"encoder.layers.1", "encoder.layer_norm"}),
        (AST, "events", "all", set()),
    ],
)
def test_training_changes_all_but_what_is_frozen(saved, name, kind, freeze, learning):
    corpus, encoder = demo(kind), PretrainedEncoder(saved[name][0], freeze=freeze)
    before = {key: weight.clone() for key, weight in encoder.family.model.named_parameters()}
    transforms = Compose([*Checkpoint.find(saved[name][0]).front_end(corpus.sample_rate), FreqMask(width=4)], seed=0)
    settings = training.Settings(epochs=1, batch_size=10, learning_rate=1e-3)
    training.ReferenceTrainer(TASKS[kind](corpus), lambda: encoder, settings).train(
        corpus, conditions_of(corpus), transforms, seed=0, split="valid"
    )
    changed = [key for key, weight in encoder.family.model.named_parameters() if not weight.equal(before[key])]
    assert {next((part for part in learning if key.startswith(part)), key) for key in changed} == learning


def test_a_model_is_not_trained_on_input_that_means_something_else(saved):
    whisper, wav2vec2 = (partial(PretrainedEncoder, saved[name][0]) for name in ("whisper", "wav2vec2"))
    with pytest.raises(AblateError, match="cannot read our LogMel"):
        Network(tasks.Classify(demo()), whisper, 80, training.Settings()).check(Compose([LogMel()]))
    warped = Compose([*Checkpoint.find(saved["wav2vec2"][0]).front_end(8000), FreqWarp()])
    with pytest.raises(AblateError, match="freqwarp acts on mel bins"):
        Network(tasks.Classify(demo()), wav2vec2, 160, training.Settings()).check(warped)


def without_a_weight(folder):
    weights = load_file(folder / "model.safetensors")
    save_file({key: at.clone() for key, at in weights.items() if "encoder.conv1" not in key}, folder / "new")
    (folder / "new").replace(folder / "model.safetensors")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda folder: (folder / "config.json").unlink(), "no readable config.json"),
        (lambda folder: (folder / "config.json").write_text('{"model_type": "bert"}'), "type bert, and .* whisper"),
        (lambda folder: (folder / "model.safetensors").unlink(), "has no model.safetensors"),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"cut off"), "cannot load"),
        (without_a_weight, "lacks 2 of its encoder's weights"),
    ],
)
def test_a_spoilt_checkpoint_is_refused(saved, tmp_path, spoil, message):
    spoil(Path(shutil.copytree(saved["whisper"][0], tmp_path / "copy")))
    with pytest.raises(AblateError, match=message):
        PretrainedEncoder(tmp_path / "copy")


def test_shards_count_only_when_all_are_there(saved, tmp_path):
    saved["hubert"][1].save_pretrained(tmp_path, max_shard_size="8KB")
    shards = Checkpoint.find(tmp_path).weights
    assert len(shards) > 1
    assert len(PretrainedEncoder(tmp_path).family.layers) == 2
    shards[-1].unlink()
    with pytest.raises(AblateError, match="only part of it"):
        Checkpoint.find(tmp_path)


@pytest.mark.parametrize("options", [{"freeze": 3}, {"freeze": "lower"}, {"revision": "main"}, {"name": None}])
def test_a_wrong_setting_is_named(saved, options):
    with pytest.raises(AblateError, match=f"model.{next(iter(options))}"):
        PretrainedEncoder(**{"name": saved["whisper"][0]} | options)


def test_without_transformers_the_extra_is_named(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(AblateError, match=r"pip install '\.\[pretrained\]'"):
        PretrainedEncoder("openai/whisper-tiny")


def test_code_that_comes_with_a_checkpoint_is_not_run(saved, tmp_path):
    folder = Path(shutil.copytree(saved["whisper"][0], tmp_path / "copy"))
    (folder / "own.py").write_text("raise RuntimeError('it ran')")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"auto_map": {"AutoModel": "own.Model"}}))
    assert type(PretrainedEncoder(folder).family.model).__module__.startswith("transformers.models.whisper")


def test_the_real_whisper_tiny_tells_digits_apart_with_its_encoder_frozen(real_data):
    try:
        checkpoint = Checkpoint.find("openai/whisper-tiny")
    except MissingFileError as error:
        pytest.skip(str(error))
    assert len(checkpoint.revision) == 40
    files = [next(real_data.glob(f"fsdd/**/{digit}_{who}_0.*")) for who in ("jackson", "george") for digit in range(10)]
    batch = features_of("openai/whisper-tiny", [soundfile.read(file, dtype="float32")[0] for file in files], rate=8000)
    frames, counts = PretrainedEncoder("openai/whisper-tiny", checkpoint.revision, "all")(batch.data, batch.lengths)
    means = (frames.sum(1) / counts[:, None]).view(2, 10, -1)
    one, other = torch.nn.functional.normalize(means - means.mean(1, keepdim=True), dim=2)
    assert ((one @ other.T).argmax(1) == torch.arange(10)).sum() >= 6  # by the nearest of another voice; chance is 1
