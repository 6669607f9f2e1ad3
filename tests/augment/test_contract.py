"""What every transform promises: each exported class with its defaults, and each shipped option."""

import dataclasses
import pickle
import re
import traceback
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import soundfile
import torch
import yaml
from torch.utils._python_dispatch import TorchDispatchMode

from ablate import augment
from ablate.augment import Batch, Compose, Event, Gain, Noise, OneOf, Speed, Transform, from_config
from ablate.augment.core.batch import sent

RATE = 8000
NOISE = 0.1 * torch.randn(18 * 320 * 40, generator=torch.Generator().manual_seed(0))
CONF = Path(__file__).parents[2] / "conf"


def all_configs():
    configs = {
        "Compose": Compose([Speed(), Noise(), Gain()]).to_config(),
        "OneOf": OneOf([Speed(), Noise()]).to_config(),
        "SomeOf": augment.SomeOf([Speed(), Noise(), Gain()]).to_config(),
        "Foreign": {"_target_": "ablate.augment.Foreign", "function": "tests.augment.tones.crackle"},
    }
    for name in augment.__all__:
        cls = getattr(augment, name)
        if isinstance(cls, type) and issubclass(cls, Transform) and cls is not Transform and name not in configs:
            rate = {"sample_rate": RATE} if issubclass(cls, augment.LogMel) else {}
            configs[name] = {"_target_": f"ablate.augment.{name}", **rate}
    unshipped = {
        "Noise(level_db)": Noise(level_db=(-40, -20)),
        "Noise(transform)": Noise(transform=Compose([Speed(), augment.Equalizer()])),
        "Reverb(moves_targets)": augment.Reverb(moves_targets=True),
    }
    return configs | SHIPPED | {name: transform.to_config() for name, transform in unshipped.items()}


def path_through_code(name):
    config = CONFIGS[name] if "???" in CONFIGS[name].values() else from_config(CONFIGS[name]).to_config()
    return re.sub(r"-?[\d.]*[1-9][\d.]*", "1", repr(sorted((config | {"p": 1}).items())))


SHIPPED = {
    f"{path.parent.name}={path.stem}": yaml.safe_load(path.read_text())
    for path in sorted(CONF.glob("*/*.yaml"))
    if "\n_target_: ablate.augment." in path.read_text() and path.stem != "site"  # whose values come from recordings
}
CONFIGS = all_configs()
# Options that differ only in their numbers run the same code, so the first of them stands for all.
DISTINCT = sorted({path_through_code(name): name for name in reversed(CONFIGS)}.values())
CLASSES = {name: getattr(augment, CONFIGS[name]["_target_"].rpartition(".")[2]) for name in DISTINCT}
AUGMENTATIONS = [name for name, cls in CLASSES.items() if not cls.preprocessing]
# These do the same to every clip that they touch, or have nothing but `p` to make stronger.
FIXED = {"bandlimit=telephone", "Polarity"}
UNSCALED = {"Foreign", "codec=telephone", "Concatenate", "concatenate=mild", "concatenate=tags"}
UNSCALED |= {"Polarity", "polarity=half", "SwapChannels", "swapchannels=half", "DropChannels", "dropchannels=one"}
OF_CHANNELS = (augment.SwapChannels, augment.DropChannels)  # which leave mono alone

ON_AUDIO = [name for name, cls in CLASSES.items() if cls.domain == "waveform" and not issubclass(cls, augment.LogMel)]

every_transform = pytest.mark.parametrize("name", DISTINCT)
every_class = pytest.mark.parametrize("name", [name for name in CONFIGS if name not in SHIPPED])
every_augmentation = pytest.mark.parametrize("name", AUGMENTATIONS)


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recordings")
    for seed in range(3):
        decay = np.random.default_rng(seed).uniform(-0.5, 0.5, 1500) * np.exp(-np.arange(1500) / 400)
        soundfile.write(folder / f"{seed}.wav", decay, RATE)

    def build(name, **changes):
        source = {"source": str(folder)} if CONFIGS[name].get("source") == "???" else {}
        return from_config(CONFIGS[name] | source | {"p": 1, "seed": 0} | changes)

    return build


def batch_for(transform, shares=(1.0, 0.6, 0.83, 0.9, 0.55, 0.7), channels=None):
    shape, rate = ((4000,), RATE) if transform.domain == "waveform" else ((320, 40), 100)
    count, channels = len(shares), channels or 3 * isinstance(transform, OF_CHANNELS)
    shape = (channels, *shape) if channels else shape
    data = NOISE[: count * np.prod(shape)].view(count, *shape)
    batch = Batch(
        data,
        rate,
        lengths=[round(share * shape[bool(channels)]) for share in shares],
        labels=torch.eye(count),
        events=[[Event(f"sound {row}", 0.1, 0.2)] for row in range(count)],
        ids=np.arange(count) * 7 + 3,
        epoch=2,
    )
    return batch.replace(data=data * batch.valid())


def some_rows(name):
    return {"p": 0.6} if name in AUGMENTATIONS else {}


def assert_same(first, second, tolerance=0.0):
    for field, within in (("data", tolerance), ("labels", 1e-5), ("time_stretch_ratio", 1e-7)):
        one, other = getattr(first, field), getattr(second, field)
        if one.dtype != other.dtype or not torch.equal(one, other):  # which is far quicker
            torch.testing.assert_close(one, other, rtol=within, atol=within)
    assert first.lengths.tolist() == second.lengths.tolist()
    assert first.events == second.events
    if first.targets is not None:
        torch.testing.assert_close(first.targets, second.targets, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_option_spells_out_every_parameter_and_changes_the_data(name, build):
    transform = build(name)
    assert set(SHIPPED[name]) == set(transform.to_config()) - {"seed"}
    batch = batch_for(transform)
    assert not torch.equal(out := transform(batch).data, batch.data) and out.isfinite().all()
    assert (transform.at_strength(2).to_config() == transform.to_config()) == (name in UNSCALED)


@every_transform
def test_it_changes_the_data_and_leaves_the_input_untouched(name, build):
    shares = [1.0, 0.6] * 6  # enough that a transform which may miss a short clip hits one
    for transform in (build(name), build(name, **some_rows(name))):
        batch = batch_for(transform, shares)
        out = transform(batch)
        assert not torch.equal(out.data, batch.data)
        assert_same(batch, batch_for(transform, shares))
        assert batch.draws == {}


@every_transform
def test_it_leaves_the_global_generators_alone(name, build):
    before = torch.get_rng_state(), pickle.dumps(np.random.get_state())
    transform = build(name, seed=None)
    transform(batch_for(transform).replace(ids=None))
    assert torch.equal(torch.get_rng_state(), before[0])
    assert pickle.dumps(np.random.get_state()) == before[1]


@pytest.mark.parametrize("name", [name for name, cls in CLASSES.items() if not cls.mixes])
def test_an_example_alone_comes_out_as_in_its_batch(name, build):
    transform = build(name, **some_rows(name))
    batch = batch_for(transform)
    out = transform(batch)
    for row in range(len(batch)):
        assert_same(transform(batch.select([row])), out.select([row]), tolerance=1e-4)


@every_augmentation
def test_draws_replay_from_plain_lists_under_another_seed(name, build):
    transform = build(name, p=0.6)
    batch = batch_for(transform)
    out = transform(batch)
    table = {name: {key: values.tolist() for key, values in drawn.items()} for name, drawn in out.draws.items()}
    assert all(len(column) == len(batch) for drawn in table.values() for column in drawn.values())
    assert_same(build(name, p=0.6, seed=1).replay(batch, table), out)


@every_augmentation
def test_the_seed_the_epoch_and_the_view_decide_the_draws(name, build):
    p = 0.5 if name in FIXED else 1
    transform = build(name, p=p)
    batch = batch_for(transform)
    out = transform(batch)
    assert_same(transform(batch), out)
    assert not torch.equal(transform(batch.replace(epoch=3)).data, out.data)
    assert not torch.equal(transform(batch.replace(view=1)).data, out.data)
    assert not torch.equal(build(name, p=p, seed=1)(batch).data, out.data)


@every_augmentation
def test_examples_that_the_gate_stops_are_unchanged_and_record_nothing(name, build):
    transform = build(name, p=0.5)
    batch = batch_for(transform, shares=[1.0, 0.6] * 6)
    out = transform(batch)
    stopped = np.flatnonzero(~out.draws[transform.name]["applied"])
    assert 0 < len(stopped) < len(batch)
    assert_same(out.select(stopped), batch.select(stopped))
    for values in out.draws[transform.name].values():
        assert np.isnan(values[stopped]).all() if values.dtype.kind == "f" else not values[stopped].any()


@every_augmentation
def test_it_is_the_identity_in_evaluation_and_at_p_zero(name, build):
    batch = batch_for(build(name))
    for out in (build(name).eval()(batch), build(name)(batch, train=False), build(name, p=0)(batch)):
        assert_same(out, batch)


@pytest.mark.parametrize("name", [name for name in DISTINCT if name not in AUGMENTATIONS])
def test_preprocessing_stays_on_in_evaluation(name, build):
    batch = batch_for(build(name))
    assert_same(build(name).eval()(batch, train=False), build(name)(batch))


@every_transform
def test_it_survives_pickling_and_its_config_after_use(name, build):
    transform = build(name)
    batch = batch_for(transform)
    out = transform(batch)
    assert_same(pickle.loads(pickle.dumps(transform))(batch), out)
    config = yaml.safe_load(yaml.safe_dump(transform.to_config()))
    assert_same(from_config(config)(batch), out)
    assert all(f"{key}=" in repr(transform) for key in config if key != "_target_")


@every_transform
def test_padding_is_never_measured_or_written(name, build):
    transform = build(name, **some_rows(name))
    batch = batch_for(transform)
    out = transform(batch)
    assert not (out.data * ~out.valid()).any()

    junk = batch.replace(
        data=torch.cat([torch.where(batch.valid(), batch.data, 7), batch.data * 0 + 7], batch.time_axis)
    )
    out_of_junk = transform(junk)
    rows = range(len(batch))
    assert_same(out_of_junk.replace(data=out_of_junk.data * out_of_junk.valid()).select(rows), out, tolerance=1e-4)
    if out.lengths.tolist() == batch.lengths.tolist():
        assert (torch.where(junk.valid(), 7, out_of_junk.data) == 7).all()


@every_transform
def test_the_dtype_is_kept(name, build):
    transform = build(name, **some_rows(name))
    batch = batch_for(transform)
    for dtype in (torch.float64, torch.float16, torch.bfloat16):
        out = transform(batch.replace(data=batch.data.to(dtype)))
        assert out.data.dtype == dtype
        assert out.data.isfinite().all()


@every_transform
def test_autocast_does_not_lower_its_precision(name, build):
    batch = batch_for(build(name))
    with torch.autocast("cpu"):
        out = build(name)(batch)
    assert_same(out, build(name)(batch))


@every_transform
def test_empty_very_short_and_silent_clips_give_finite_output(name, build):
    transform = build(name)
    full = batch_for(transform)
    for lengths in ([0, 1, 2, 3, 17, 300], [1] * 6, [0] * 6):
        short = dataclasses.replace(full, lengths=lengths, events=None).select(range(6))
        out = transform(short)
        assert out.data.isfinite().all()
        assert out.lengths.max() <= out.width
        assert (out.lengths[short.lengths == 0] == 0).all()
    assert transform(full.replace(data=torch.zeros_like(full.data))).data.isfinite().all()
    assert len(transform(full.select([]))) == 0


@every_transform
def test_a_bare_array_or_tensor_comes_back_as_the_same_kind(name, build):
    batch = batch_for(build(name), shares=[1.0] * 3)
    from_array = build(name)(batch.data.numpy(), sample_rate=batch.sample_rate)
    from_tensor = build(name)(batch.data, sample_rate=batch.sample_rate)
    assert isinstance(from_array, np.ndarray)
    assert torch.equal(torch.from_numpy(from_array), from_tensor)
    if not CLASSES[name].mixes:
        one = build(name)(batch.data[0], batch.sample_rate, channel_axis=0 if batch.channel_axis else None)
        assert one.ndim == from_tensor.ndim - 1


@every_transform
def test_channels_and_targets_are_batched_replayed_and_padded_as_mono_is(name, build):
    transform = build(name, **some_rows(name))
    batch = batch_for(transform, channels=2)
    if transform.domain == "waveform":
        batch = dataclasses.replace(batch, targets=torch.stack([batch.data / 4, batch.data.flip(1)], dim=1))
    before = pickle.dumps(batch)
    out = transform(batch)
    assert_same(batch, pickle.loads(before))
    assert out.channels == 2 and not (out.data * ~out.valid()).any()
    assert torch.equal(transform(batch.replace(targets=None)).data, out.data)
    table = {name: {key: values.tolist() for key, values in drawn.items()} for name, drawn in out.draws.items()}
    assert_same(build(name, **some_rows(name), seed=1).replay(batch, table), out)
    tracked = transform(batch.replace(data=batch.data.clone().requires_grad_()))
    assert_same(tracked, out, tolerance=1e-4 if out.domain == "waveform" else 5e-3)
    if not transform.mixes:
        assert_same(transform(batch.select([4, 0])), out.select([4, 0]), tolerance=1e-4)
    assert len(transform(batch.select([]))) == 0


@every_transform
def test_one_channel_comes_out_as_mono_does(name, build):
    transform = build(name, **some_rows(name))
    batch = batch_for(transform, channels=1)
    out = transform(batch)
    mono = transform(batch.replace(data=batch.data[:, 0], channel_axis=None))
    assert torch.equal(out.data[:, 0], mono.data)


@pytest.mark.parametrize("name", [name for name in ON_AUDIO if CLASSES[name] not in OF_CHANNELS])
def test_the_delay_and_the_level_between_channels_hold(name, build):
    """What is added to the sound is taken off again: it is the same for the sound upside down."""
    transform = build(name)
    batch = batch_for(transform, shares=[1.0] * 3, channels=2)
    left = augment.BandLimit(high_hz=2000)(batch.data[:, 0], RATE) * torch.hann_window(batch.width)
    pair = torch.stack([left, left.roll(4, dims=1) / 2], dim=1)
    heard = transform(batch.replace(data=pair)).data
    if CLASSES[name] is not augment.Codec:  # which adds nothing that would cancel
        heard = heard - transform(batch.replace(data=-pair)).data
    for near, far in heard.numpy():
        assert np.correlate(far, near[20:-20]).argmax() - 20 == pytest.approx(4, abs=1)
        assert 20 * np.log10(np.linalg.norm(near) / np.linalg.norm(far)) == pytest.approx(6.02, abs=0.1)


@pytest.mark.parametrize("name", ON_AUDIO)
def test_sources_still_sum_to_their_mixture_after_a_move_and_escape_a_corruption(name, build):
    for leaf in build(name, **some_rows(name)).leaves():
        for channels in (None, 2):
            batch = batch_for(leaf, channels=channels)
            first = (batch.data.roll(1, dims=0) + torch.sin(torch.arange(batch.width) / 9)) * batch.valid()
            batch = dataclasses.replace(batch, targets=torch.stack([first, batch.data - first], dim=1))
            out = leaf(batch)
            if not leaf.moves_targets:
                assert out.targets is batch.targets
                continue
            # The noise in a shift's gap is the input's alone.
            is_ambient = getattr(leaf, "fill", "") == "ambient"
            mixture = build(name, p=0.6, fill="zeros", source=None)(batch) if is_ambient else out
            assert (out.targets.sum(dim=1) - mixture.data).norm() < 1e-3 * out.data.norm()


@pytest.mark.parametrize("name", [name for name, cls in CLASSES.items() if cls._shortcut])
def test_a_shortcut_for_one_clip_gives_what_a_batch_of_one_gets(name, build):
    quick, usual = build(name, p=0.8), build(name, p=0.8)
    clip = batch_for(quick).data[0].numpy()
    for given in [clip, clip[None]] * 5:
        expected = usual(Batch(clip[None], RATE)).data.numpy().reshape(given.shape)
        np.testing.assert_allclose(quick(given, RATE), expected, atol=1e-6, strict=True)


@every_class
def test_a_model_that_holds_it_can_still_initialise_its_weights(name, build):
    transform, seen = build(name), []
    model = torch.nn.Sequential(transform, torch.nn.Linear(1, 1))
    assert model.apply(seen.append) is model
    assert transform in seen
    assert list(model.state_dict()) == ["1.weight", "1.bias"]


class Waits(TorchDispatchMode):
    """Counts the copies that would wait for a GPU, with the meta device standing in for one.

    That device holds no values: a copy to the host reads as ones, and any other look at a value raises. It is not
    CUDA, so no copy to it may be asynchronous; those that `sent` makes would be on CUDA.
    """

    count = 0

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        if function is torch.ops.aten._to_copy.default and kwargs.get("device", args[0].device) != args[0].device:
            assert not kwargs.get("non_blocking")
            self.count += all(frame.f_code is not sent.__code__ for frame, _ in traceback.walk_stack(None))
            if args[0].is_meta:
                return torch.ones(args[0].shape, dtype=kwargs.get("dtype", args[0].dtype))
        return function(*args, **kwargs or {})


@every_class
def test_it_does_not_wait_for_the_device_for_each_example(name, build):
    transform = build(name, **some_rows(name))
    batch = batch_for(transform, shares=[1.0, 0.6] * 8).to("meta")
    with Waits() as waits:
        transform(batch)
        waits.count = 0  # the first call also sends filters, which are kept
        assert transform(batch).data.is_meta
    assert waits.count <= 3 * len(transform.leaves())


@pytest.mark.parametrize("kind", ["cuda", "mps", "xpu", "cpu"])
def test_only_a_copy_to_cuda_is_asynchronous(kind):
    sent(values := mock.Mock(), torch.device(kind))
    assert values.to.call_args.kwargs == {"non_blocking": kind == "cuda"}


@every_transform
@pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
def test_cuda_agrees_with_the_cpu(name, build):
    transform = build(name, **some_rows(name))
    batch = batch_for(transform)
    out = transform(batch.to("cuda"))
    assert out.data.is_cuda
    assert not out.lengths.is_cuda
    assert_same(out.to("cpu"), transform(batch), tolerance=2e-3)


@every_transform
def test_any_strength_gives_a_new_transform_within_the_limits(build, name):
    transform = build(name).eval()
    before, same = transform.to_config(), transform.at_strength(1)
    assert same is not transform and same.to_config() == before and not same.training
    if name in AUGMENTATIONS:
        assert (transform.at_strength(2).to_config() == before) == (name in UNSCALED)  # p is 1 already
    for factor in (0.01, 100):
        extreme = transform.at_strength(factor).at_strength(factor).at_strength(factor).at_strength(factor)
        assert from_config(extreme.to_config()).to_config() == extreme.to_config()
    assert transform.to_config() == before


@every_augmentation
def test_its_words_are_its_own_and_follow_its_strength(build, name):
    transform = build(name)
    assert transform.in_words() != Transform.effect_in_words(transform) + ", on every clip"
    assert (transform.in_words() == transform.at_strength(2).in_words()) == (name in UNSCALED)
    assert "/" not in transform.in_words()
