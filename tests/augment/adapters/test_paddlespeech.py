import json
import re
from pathlib import Path

import numpy as np
import pytest
import soundfile
import torch
import torchaudio

from ablate.augment import (
    Batch,
    Choice,
    Compose,
    DropBands,
    DropChunks,
    Event,
    FreqMask,
    SpecAugment,
    TimeMask,
    paddlespeech,
)

CLIP = np.random.default_rng(0).uniform(-0.1, 0.1, 16000).astype(np.float32)
PREPROCESS = """\
mode: sequential
process:
  - {type: fbank_kaldi, fs: 16000, n_mels: 80, n_shift: 160, win_length: 400, dither: 0.1}
  - {type: cmvn_json, cmvn_path: data/mean_std.json}
  - {type: time_warp, max_time_warp: 5, inplace: true, mode: PIL}
  - {type: freq_mask, F: 30, n_mask: 2, inplace: true, replace_with_zero: false}
  - {type: time_mask, T: 40, n_mask: 2, inplace: true, replace_with_zero: false}
"""
AUGMENTATION = """[
  {"type": "specaug", "prob": 1.0, "params": {"F": 10, "T": 50, "n_freq_masks": 2, "n_time_masks": 3, "p": 0.2}},
  {"type": "speed", "prob": 0.5, "params": {"min_speed_rate": 0.9, "max_speed_rate": 1.1, "num_rates": 3}},
  {"type": "shift", "prob": 1.0, "params": {"min_shift_ms": -5, "max_shift_ms": 10}},
  {"type": "volume", "prob": 0.3, "params": {"min_gain_dBFS": -10, "max_gain_dBFS": 5}},
  {"type": "noise", "prob": 0.6, "params": {"min_snr_dB": 5, "max_snr_dB": 20, "noise_manifest_path": "data/list"}},
  {"type": "impulse", "prob": 0.4, "params": {"impulse_manifest_path": "data/list"}},
  {"type": "bayesian_normal", "prob": 0.0, "params": {"target_db": -20}},
  {"type": "impulse", "prob": 0.0, "params": {"impulse_manifest_path": "data/switched off and absent"}}
]"""
WAV2VEC2 = """\
mask_time_prob: 0.05
dnn_neurons: 1024
spec_augment:
  time_warp: False
  freq_mask_width: 30
  time_mask_width: (10, 40)
  n_time_mask: 3
  replace_with_zero: False
"""


@pytest.fixture
def load(tmp_path):
    """Loads a config from conf/, with the files that it names in data/ beside it."""
    (tmp_path / "conf").mkdir()
    (data := tmp_path / "data").mkdir()
    sums = {"mean_stat": [150.0] * 80, "var_stat": [2290.0] * 80, "frame_num": 10}  # mean 15, deviation 2
    (data / "mean_std.json").write_text(json.dumps(sums))
    soundfile.write(data / "sound.wav", CLIP[:2000], 16000)
    (data / "list").write_text('{"audio_filepath": "data/sound.wav", "duration": 0.125}\n\n')

    def load(text):
        path = tmp_path / "conf" / ("config.json" if text.startswith("[") else "config.yaml")
        path.write_text(text)
        return paddlespeech.load(path)

    return load


def test_the_mask_functions_hide_their_own_axis_and_leave_the_input_alone():
    features = np.ones((300, 80), np.float32)
    by_bin, by_frame = paddlespeech.freq_mask(features, 2, 40) == 0, paddlespeech.time_mask(features, 2, 40) == 0
    assert 0 < by_bin.all(axis=0).sum() == by_bin.any(axis=0).sum() <= 40
    assert 0 < by_frame.all(axis=1).sum() == by_frame.any(axis=1).sum() <= 40
    assert features.all()
    assert paddlespeech.time_mask(features, n_mask=40, replace_with_zero=False) == pytest.approx(1)


@pytest.mark.parametrize("mode", ["PIL", "sparse_image_warp"])
def test_time_warp_keeps_the_shape_and_passes_gradients(mode):
    ramp = torch.arange(300.0)[:, None].repeat(1, 4).requires_grad_()
    warps = torch.stack([paddlespeech.time_warp(ramp, mode=mode) for _ in range(8)])
    assert 0 < (warps - ramp).abs().max() <= 81
    assert warps.requires_grad


def test_spec_augment_works_in_place_unless_told_not_to():
    features = np.ones((300, 80), np.float32)
    assert not paddlespeech.spec_augment(features, n_time_mask=20, inplace=False).all()
    assert features.all()
    assert paddlespeech.spec_augment(features, n_time_mask=20) is features
    assert not features.all()


def test_the_functions_take_one_spectrogram():
    with pytest.raises(ValueError, match=r"one spectrogram as \(frames, bins\)"):
        paddlespeech.freq_mask(np.ones((2, 300, 80)))


def test_a_preprocess_pipeline_gives_standardised_kaldi_features_in_evaluation(load):
    expected = (torchaudio.compliance.kaldi.fbank(32768 * torch.from_numpy(CLIP)[None], num_mel_bins=80) - 15) / 2
    pipeline = load(PREPROCESS)
    np.testing.assert_allclose(pipeline(CLIP, train=False), expected, atol=1e-3)
    whole, half = pipeline([CLIP, CLIP[:8000]], train=True)
    assert (whole.shape, half.shape) == ((98, 80), (48, 80))
    assert not np.array_equal(whole, pipeline(CLIP, train=False))


def test_its_usual_three_steps_are_the_mild_preset(load):
    (warp, freq, time), mild = load(PREPROCESS).features.transforms, SpecAugment.preset("mild")
    assert warp.max_frames == mild.max_frames
    assert (freq.width, freq.count, freq.fill) == (mild.freq_width, mild.freq_count, mild.fill)
    assert (time.width, time.count, time.fill) == (mild.time_width, mild.time_count, mild.fill)


def test_the_defaults_of_spec_augment_are_the_ld_preset_by_its_own_rule(load):
    (masks,) = load("process: [{type: spec_augment}]").transforms
    assert masks.to_config() == SpecAugment.preset("ld", rule="paddlespeech").to_config()


def chances_of_each_span(size, bound):
    """Worked out from PaddleSpeech's rule: one width decides where a mask may start, and another how far it reaches."""
    chances = np.zeros((size + 1, size + 1))
    for room, width in np.ndindex(bound, bound):
        starts = range(size - room) if 0 < room < size else []
        for start in starts:
            chances[start, min(width, size - start)] += 1 / len(starts) / bound**2
    return chances


@pytest.mark.parametrize(("kind", "axis"), [(FreqMask, "freq"), (TimeMask, "time")])
@pytest.mark.parametrize("bound", [4, 12])
def test_masks_fall_where_paddlespeechs_do(kind, axis, bound):
    masks = kind((0, bound), 100, rule="paddlespeech", seed=0, name="masks")
    drawn = masks(Batch(torch.ones(500, 6, 6), 100)).draws["masks"]
    found = np.histogram2d(drawn[f"{axis}_start"].ravel(), drawn[f"{axis}_width"].ravel(), np.arange(8))[0] / 50_000
    np.testing.assert_allclose(found[:, 1:], chances_of_each_span(6, bound)[:, 1:], atol=0.004)


def test_spec_augment_seldom_blanks_a_short_clip(load):
    masked = Compose(load("process: [{type: spec_augment}]").transforms, seed=0)(np.ones((1000, 50, 80), np.float32))
    assert (masked == 0).all(axis=(1, 2)).mean() == pytest.approx(0.06, abs=0.02)


@pytest.mark.parametrize(
    "change",
    [
        ("dither: 0.1", "dither: 0.1, energy_floor: 0.0"),
        ("n_shift: 160, win_length: 400", "n_frame_shift: 10, n_frame_length: 25"),
        ("mean_std.json", "mean_std.json, norm_means: true, norm_vars: true, std_floor: 1e-20"),
        ("process:", "process:\n  - {type: wav_process, dither: 0.1}"),
    ],
)
def test_other_ways_to_write_the_usual_pipeline_give_the_same(change, load):
    assert load(PREPROCESS.replace(*change)).to_config() == load(PREPROCESS).to_config()


def test_dither_true_is_one_step(load):
    assert load(PREPROCESS.replace("0.1", "true")).transforms[0].steps == 1


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ("cmvn_json, cmvn_path: data/mean_std.json, norm_vars: false", [-4, 4]),
        ("cmvn_json, cmvn_path: data/mean_std.json, norm_means: false", [5.5, 9.5]),
        ("cmvn_json, cmvn_path: data/mean_std.json, std_floor: 8", [-0.5, 0.5]),
        ("utterance_cmvn", [-4, 4]),
        ("utterance_cmvn, norm_vars: true", [-1, 1]),
    ],
)
def test_cmvn_removes_only_what_it_is_told_to(entry, expected, load):
    features = np.array([[11.0], [19.0]]).repeat(80, axis=1)
    assert load(f"process: [{{type: {entry}}}]")(features)[:, 0] == pytest.approx(expected, abs=1e-4)


def test_a_manifest_may_name_its_audio_under_feat(load, tmp_path):
    (tmp_path / "data/list").write_text('{"utt": "a", "feat": "data/sound.wav", "feat_shape": [0.125]}')
    assert load(AUGMENTATION).source_files() == [tmp_path / "data/sound.wav"] * 2


def test_audio_augment_changes_the_speed_and_drops_bands_and_chunks(load):
    speed, bands, chunks = load("audio_augment: {speeds: [80, 100], drop_freq_prob: 0.5, sample_rate: 8000}").transforms
    assert speed.factor == Choice(1.25, 1)  # 80 leaves 80% of the samples
    assert (bands.count, bands.p, chunks.count, chunks.seconds) == ((0, 3), 0.5, (0, 5), (0.125, 0.25))


def test_a_config_with_both_blocks_serves_the_audio_and_the_encoders_output(load):
    chain = load(WAV2VEC2 + "audio_augment: {speeds: [80]}")
    assert chain(CLIP, sample_rate=16000).shape == (12800,)
    assert chain(torch.ones(2, 100, 1024)).shape == (2, 100, 1024)


def test_a_dropped_band_is_gone_and_the_rest_of_the_spectrum_stays():
    click = Batch(torch.eye(1, 8000).roll(4000), 8000)
    draws = {"dropbands": {"applied": [True], "low_hz": [[1000.0, 0.0]], "high_hz": [[1380.0, 0.0]]}}
    gains = torch.fft.rfft(DropBands().replay(click, draws).data[0]).abs()
    assert gains[[500, 1000, 1190, 1380, 2000]].tolist() == pytest.approx([1, 0.5, 0, 0.5, 1], abs=0.02)


def test_dropped_chunks_are_silent_and_take_a_hidden_event_with_them():
    hidden, heard = Event("tap", 0.1, 0.15), Event("dog", 0.0, 1.0)
    batch = Batch(torch.ones(200, 8000), 8000, events=[[hidden, heard]] * 200)
    counts = (DropChunks(seed=0)(batch).draws["dropchunks"]["samples"] > 0).sum(axis=1)
    assert set(counts) == set(range(6))
    out = DropChunks().replay(
        batch.select([0]), {"dropchunks": {"applied": [True], "start": [[700]], "samples": [[600]]}}
    )
    assert (out.data[0] == 0).nonzero().ravel().tolist() == list(range(700, 1300))
    assert out.events == [[heard]]


@pytest.mark.parametrize(
    ("text", "widths"),
    [
        (PREPROCESS, [(0, 15), (0, 40)]),
        (PREPROCESS.replace("n_mels: 80, n_shift: 160", "n_mels: 120, n_shift: 320"), [(0, 10), (0, 80)]),
        ("process: [{type: freq_mask, F: 30}, {type: time_mask, T: 40}]", [(0, 15), (0, 40)]),
        (AUGMENTATION, [(0, 5), (0, 50)]),
        (WAV2VEC2 + "hidden_size: 600", [(0, 2), (20, 80)]),
    ],
    ids=["fbank", "other fbank", "no fbank", "augmentation", "wav2vec2"],
)
def test_masks_are_resized_from_the_features_that_they_were_written_for(text, widths, load):
    configs = load(text).features_for(bins=40, hop_ms=10).to_config()["transforms"]
    assert [
        tuple(each[key]) for each in configs for key in ("width", "freq_width", "time_width") if key in each
    ] == widths


def test_augmentation_json_runs_its_waveform_steps_first(load, tmp_path):
    chain = load(AUGMENTATION)
    speed, shift, gain, noise, reverb = chain.waveform.transforms
    assert [step.p for step in chain.waveform.transforms] == [0.5, 1.0, 0.3, 0.6, 0.4]
    assert (speed.factor, shift.seconds) == (Choice(0.9, 1.0, 1.1), (-0.01, 0.005))
    assert (gain.gain_db, noise.snr_db) == ((-10, 5), (5, 20))
    assert noise.source_files() == reverb.source_files() == [tmp_path / "data/sound.wav"]
    assert chain.features.transforms[0].to_config() == SpecAugment(40, (0, 10), 2, (0, 50), 3, 0.2).to_config()
    assert chain(CLIP, sample_rate=16000).shape[1] == 80


def test_a_negative_number_of_rates_is_a_range(load):
    assert load(AUGMENTATION.replace('"num_rates": 3', '"num_rates": -1')).transforms[0].factor == (0.9, 1.1)


def test_numbers_in_quotes_read_as_numbers(load, tmp_path):
    quoted = re.sub(r": (-?[\d.]+)", r': "\1"', AUGMENTATION)
    assert load(quoted).to_config() == load(AUGMENTATION).to_config()
    (tmp_path / "data/mean_std.json").write_text('{"mean_stat": ["150"], "var_stat": ["2290"], "frame_num": "10"}')
    standardize = load(PREPROCESS).front_end.transforms[1]
    assert (standardize.mean, standardize.std) == ([15], [2])


def test_a_positive_shift_is_earlier(load):
    shift = load('[{"type": "shift", "params": {"min_shift_ms": 10, "max_shift_ms": 10}, "prob": 1}]')
    np.testing.assert_array_equal(shift(CLIP, sample_rate=16000)[:-160], CLIP[160:])


def test_a_wav2vec2_block_is_one_differentiable_layer(load):
    layer = load(WAV2VEC2)
    assert layer.transforms[0].to_config() == SpecAugment(0, (0, 30), 2, (10, 40), 3, fill="mean").to_config()
    assert layer(torch.ones(2, 100, 64, requires_grad=True)).requires_grad


@pytest.mark.parametrize("text", [PREPROCESS, AUGMENTATION, WAV2VEC2], ids=["preprocess", "augmentation", "wav2vec2"])
def test_a_translation_can_be_saved_as_a_recipe(text, load, tmp_path):
    chain = Compose(load(text).transforms, seed=0)
    chain.save(tmp_path / "recipe.yaml")
    data, rate = (CLIP[None], 16000) if chain.domain == "waveform" else (CLIP.reshape(1, 200, 80), 100)
    batch = Batch(data, rate, ids=[0], epoch=0)
    assert torch.equal(Compose.load(tmp_path / "recipe.yaml")(batch).data, chain(batch).data)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PREPROCESS.replace("freq_mask", "frequency_mask"), "type 'frequency_mask': did you mean 'freq_mask'"),
        (PREPROCESS.replace("n_mels", "num_mels"), "fbank_kaldi argument 'num_mels'"),
        (PREPROCESS.replace("sequential", "parallel"), "mode must be one of sequential"),
        (PREPROCESS.replace("PIL", "linear"), "warp mode must be one of"),
        (PREPROCESS.replace("mean_std", "absent"), "names data/absent.json"),
        (PREPROCESS.replace("mean_std.json", "list"), "must hold mean_stat, var_stat and frame_num"),
        (AUGMENTATION.replace("volume", "bayesian_normal"), "unknown type 'bayesian_normal'"),
        (AUGMENTATION.replace('"F": 10, ', ""), "specaug needs F"),
        (AUGMENTATION.replace('"prob": 0.5', '"prob": 50'), "prob must lie between 0 and 1"),
        (AUGMENTATION.replace("data/list", "data/mean_std.json"), "line 1 of .* with an audio_filepath"),
        (WAV2VEC2 + "  mask_time_prob: 0.05", "spec_augment argument 'mask_time_prob'"),
        (WAV2VEC2 + "  freq_mask: False\n  time_mask: False", "at least one of"),
        ("audio_augment: {drop_chunk_noise_factor: 1}", "drop_chunk_noise_factor must be 0"),
        ("preprocess_config: conf/preprocess.yaml", "augmentations are in conf/preprocess.yaml: give that file"),
        ("mask_time_prob: 0.05", "neither a recipe"),
    ],
    ids=lambda value: value if len(value) < 60 else "",
)
def test_an_unknown_or_wrong_entry_is_an_error_that_names_it_and_the_file(text, message, load):
    with pytest.raises((ValueError, FileNotFoundError), match=message) as caught:
        load(text)
    assert str(Path("conf/config")) in str(caught.value)
