import copy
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

from ablate import tasks
from ablate.augment import Batch, Compose, FreqMask, FreqWarp, LogMel, TimeMask, pad
from ablate.errors import AblateError, MissingFileError
from ablate.models import PretrainedEncoder
from ablate.models.checkpoint import Checkpoint
from ablate.training.network import Network
from ablate.training.reference import ReferenceTrainer
from ablate.training.settings import Settings
from tests.models.checkpoints import CONFIGS, extractor_for, save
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


def drawn_settings(name, seed):
    """Of a model and of its extractor. Four seeds give each switch both ways, and the rest is drawn."""
    random = np.random.default_rng([seed, len(name)])
    first, second = bool(seed % 2), bool(seed // 2 % 2)

    def pick(*values):
        return values[random.integers(len(values))]

    rate = {"sampling_rate": [16000, 22050, 8000, 24000][seed % 4]}
    if name == "whisper":
        bins, hop = pick(20, 80), rate["sampling_rate"] // 50
        model = {"num_mel_bins": bins, "max_source_positions": 25, "activation_function": pick("gelu", "relu")}
        frames = {"feature_size": bins, "hop_length": hop, "n_fft": pick(512, 600)}
        return model, rate | frames | {"chunk_length": 1, "padding_value": 0.1 if second else 0.0}
    if name == AST:
        shape = {"num_mel_bins": pick(24, 40), "max_length": pick(64, 99)}
        model = {"patch_size": pick(8, 16), "time_stride": pick(4, 10, 16), "frequency_stride": pick(5, 10)}
        return model | shape | {"qkv_bias": second}, rate | shape | {
            "do_normalize": not first,
            "mean": -2.0,
            "std": 3.0,
        }
    model = {"feat_extract_norm": pick("group", "layer"), "do_stable_layer_norm": first, "conv_bias": pick(True, False)}
    model |= {"num_conv_pos_embeddings": pick(7, 8), "conv_stride": [pick(3, 5), 2, 2, 2, 2, 2, pick(1, 2)]}
    if name == "hubert":
        model |= {"conv_pos_batch_norm": second, "feat_proj_layer_norm": pick(True, False)}
    else:
        model |= {"add_adapter": second, "num_adapter_layers": pick(1, 3), "output_hidden_size": pick(8, 16)}
    return model, rate | {"do_normalize": first == second}


def by_transformers(model, extractor, clip):
    """Its output for one clip. Whisper and AST insist on their full length, so they are shortened to the clip's."""
    given = torch.tensor(next(iter(extractor(clip, sampling_rate=extractor.sampling_rate).values()))[0])[None]
    config = (model := copy.deepcopy(model)).config
    if config.model_type == "whisper":
        frames, encoder = -(-len(clip) // extractor.hop_length), model.encoder
        config.max_source_positions = encoder.config.max_source_positions = count = -(-frames // 2)
        encoder.embed_positions = torch.nn.Embedding.from_pretrained(encoder.embed_positions.weight[:count])
        heard = torch.arange(2 * count) < frames
        encoder.conv1.register_forward_hook(lambda module, given, out: out * heard)
        return encoder(given[..., : 2 * count] * heard)[0][0]
    if config.model_type != AST:
        return model(given)[0][0]
    frames = 1 + (len(clip) - extractor.sampling_rate // 40) // (extractor.sampling_rate // 100)
    (bands, most), table = model.embeddings.get_shape(config), model.embeddings.position_embeddings.data
    count = min(-(-frames // config.time_stride), most)
    kept = table[:, 2:].unflatten(1, (bands, most))[:, :, :count].flatten(1, 2)
    model.embeddings.position_embeddings.data = torch.cat([table[:, :2], kept], 1)
    out = model(given[:, : (count - 1) * config.time_stride + config.patch_size])[0]
    return out[0, 2:].unflatten(0, (bands, count)).mean(0)


@pytest.mark.filterwarnings("ignore:At least one mel filter")
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", CONFIGS)
@torch.no_grad()
def test_any_config_gives_the_output_of_transformers_at_any_length_alone_and_in_a_batch(name, seed, tmp_path):
    of_model, of_extractor = drawn_settings(name, seed)
    model, extractor = save(name, tmp_path, seed, **of_model), extractor_for(name, **of_extractor)
    extractor.save_pretrained(tmp_path)
    rate, encoder = extractor.sampling_rate, PretrainedEncoder(tmp_path).eval()
    full = (of_model["max_length"] + 2) * (rate // 100) if name == AST else rate
    clips = [noise(size) for size in (6401, full, *np.random.default_rng(seed).integers(700, full, 2))]
    clips[0] = clips[0][:full]
    clips[2][-200:] = -0.0
    if name == "whisper":  # the others refuse so short a clip in transformers
        clips.append(noise(37))
    batch = features_of(tmp_path, clips, rate)
    together, counts = encoder(batch.data, batch.lengths)
    for row, clip in enumerate(clips):
        alone, _ = encoder(batch.data[None, row, : batch.sizes[row]], batch.lengths[None, row])
        theirs = by_transformers(model, extractor, clip)
        for ours in (alone[0], together[row, : counts[row]]):
            torch.testing.assert_close(ours, theirs, atol=2e-4, rtol=0)


@torch.no_grad()
def test_a_waveform_model_hears_all_of_a_long_clip_at_once(saved):
    (folder, model), clip = saved["wav2vec2"], noise(31 * 16000)
    batch = features_of(folder, [clip])
    ours, _ = PretrainedEncoder(folder).eval()(batch.data, batch.lengths)
    torch.testing.assert_close(ours[0], by_transformers(model, extractor_for("wav2vec2"), clip), atol=2e-4, rtol=0)


@pytest.mark.parametrize("name", ["whisper", "wavlm", AST])
@torch.no_grad()
def test_a_tiny_or_long_clip_at_another_rate_hears_neither_padding_nor_neighbours(saved, name):
    clips = [noise(size) for size in (5, 35_000, 4_661)]
    batch, encoder = features_of(saved[name][0], clips, 8000), PretrainedEncoder(saved[name][0]).eval()
    together, counts = encoder(batch.data, batch.lengths)
    assert counts.tolist() == pytest.approx((batch.sizes / encoder.frame_stride).tolist(), abs=1.5)
    for row, clip in enumerate(clips):
        one = features_of(saved[name][0], [soxr.resample(clip, 8000, 16000)])
        torch.testing.assert_close(
            together[row, : counts[row]], encoder(one.data, one.lengths)[0][0], atol=1e-4, rtol=0
        )


def test_the_settings_that_a_processor_saved_outrank_older_ones(saved, tmp_path):
    folder = Path(shutil.copytree(saved["wav2vec2"][0], tmp_path / "copy"))
    (tmp_path / "vocab.json").write_text('{"<pad>": 0, "<unk>": 1, "|": 2}')
    tokenizer = transformers.Wav2Vec2CTCTokenizer(tmp_path / "vocab.json")
    extractor = extractor_for("wav2vec2", sampling_rate=8000, do_normalize=False)
    transformers.Wav2Vec2Processor(extractor, tokenizer).save_pretrained(folder)
    assert features_of(folder, [noise(800)], 8000).data.flatten().tolist() == noise(800).tolist()
    assert folder / "processor_config.json" in Checkpoint.find(folder).files


def test_a_model_saved_alone_gets_the_defaults_of_transformers_and_says_so(tmp_path):
    save("whisper", tmp_path, num_mel_bins=128)
    (tmp_path / "preprocessor_config.json").unlink()
    with pytest.warns(UserWarning, match="without its feature extractor.*16000 Hz"):
        assert features_of(tmp_path, [noise(800)]).data.shape == (1, 5, 128)


@pytest.mark.parametrize("name", ["whisper", "wav2vec2"])
def test_the_built_in_specaugment_is_off(name, tmp_path):
    dropouts = dict.fromkeys(["hidden_dropout", "attention_dropout", "activation_dropout", "layerdrop"], 0.0)
    save(name, tmp_path, apply_spec_augment=True, mask_time_prob=0.5, mask_feature_prob=0.5, **dropouts)
    batch, encoder = features_of(tmp_path, [noise(16000)]), PretrainedEncoder(tmp_path)
    in_training, _ = encoder.train()(batch.data, batch.lengths)
    torch.testing.assert_close(in_training, encoder.eval()(batch.data, batch.lengths)[0])


def test_a_waveform_model_is_masked_between_its_convolutions_and_its_layers(saved):
    batch = features_of(saved["wav2vec2"][0], [noise(16000)])
    network = Network(tasks.Classify(demo()), lambda: PretrainedEncoder(saved["wav2vec2"][0]), 160, Settings())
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
    settings = Settings(epochs=1, batch_size=10, learning_rate=1e-3)
    ReferenceTrainer(TASKS[kind](corpus), lambda: encoder, settings).train(
        corpus, conditions_of(corpus), transforms, seed=0, split="valid"
    )
    changed = [key for key, weight in encoder.family.model.named_parameters() if not weight.equal(before[key])]
    assert {next((part for part in learning if key.startswith(part)), key) for key in changed} == learning


def test_a_model_is_not_trained_on_input_that_means_something_else(saved):
    whisper, wav2vec2 = (partial(PretrainedEncoder, saved[name][0]) for name in ("whisper", "wav2vec2"))
    with pytest.raises(AblateError, match="cannot read our LogMel"):
        Network(tasks.Classify(demo()), whisper, 80, Settings()).check(Compose([LogMel()]))
    warped = Compose([*Checkpoint.find(saved["wav2vec2"][0]).front_end(8000), FreqWarp()])
    with pytest.raises(AblateError, match="freqwarp acts on mel bins"):
        Network(tasks.Classify(demo()), wav2vec2, 160, Settings()).check(warped)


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
        (lambda folder: (folder / "preprocessor_config.json").write_text("{"), "cannot load the feature extractor"),
        (lambda folder: extractor_for("wavlm").save_pretrained(folder), "takes a WhisperFeatureExtractor"),
        (lambda folder: extractor_for("whisper", feature_size=40).save_pretrained(folder), "40 bins, but .* 80"),
        (without_a_weight, "lacks 2 of its encoder's weights"),
    ],
)
def test_a_spoilt_checkpoint_is_refused(saved, tmp_path, spoil, message):
    spoil(Path(shutil.copytree(saved["whisper"][0], tmp_path / "copy")))
    with pytest.raises(AblateError, match=message):
        PretrainedEncoder(tmp_path / "copy")


def test_shards_count_only_when_all_are_there(saved, tmp_path):
    saved["hubert"][1].save_pretrained(tmp_path, max_shard_size="8KB")
    extractor_for("hubert").save_pretrained(tmp_path)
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
