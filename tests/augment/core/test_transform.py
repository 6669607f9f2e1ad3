import numpy as np
import pytest
import torch

from ablate.augment import (
    Batch,
    Choice,
    Compose,
    FreqMask,
    Gain,
    LogMel,
    Mixup,
    Noise,
    Normalize,
    OneOf,
    Shift,
    SpecAugment,
    Speed,
    Standardize,
    Transform,
    from_config,
)

CLIP = np.full(800, 0.1, dtype=np.float32)


class Invert(Transform):
    def apply(self, batch, draws):
        return batch.replace(data=-batch.data)


def test_p_is_the_share_of_examples_that_change():
    out = Invert(p=0.3, seed=0)(Batch(np.ones((5000, 10), np.float32), 8000))
    applied = out.draws["invert"]["applied"]
    assert applied.mean() == pytest.approx(0.3, abs=0.02)
    assert np.array_equal(out.data[:, 0] == -1, applied)


def test_a_list_of_clips_comes_back_as_a_list_of_the_same_kinds():
    short, long = Speed(0.8)([CLIP[:400], torch.from_numpy(CLIP)], sample_rate=8000)
    assert (type(short), len(short)) == (np.ndarray, 500)
    assert (type(long), len(long)) == (torch.Tensor, 1000)


def test_inplace_writes_into_an_array_a_tensor_a_list_or_a_batch():
    array, tensor, listed, batch = np.ones(9), torch.ones(2, 9), [np.ones(9), np.ones(4)], Batch(np.ones((2, 9)), 8000)
    for given in (array, tensor, listed, batch):
        Invert()(given, sample_rate=8000, inplace=True)
    assert all((values == -1).all() for values in (array, tensor, *listed, batch.data))


def test_inplace_leaves_the_input_alone_when_the_result_has_another_length():
    clip = CLIP.copy()
    assert len(Speed(2)(clip, sample_rate=8000, inplace=True)) == 400
    assert np.array_equal(clip, CLIP)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Noise()(np.zeros((16000, 2)), sample_rate=16000), r"\(samples, channels\).*channel_axis=-1"),
        (lambda: Noise()(np.zeros((4, 1, 1, 800)), sample_rate=16000), r"or \(batch, channels, samples\), not"),
        (lambda: Noise()(np.zeros((2, 8000)), 8000), "ambiguous: pass channel_axis=0 .* or channel_axis=None"),
        (lambda: Noise()(np.zeros((4, 2, 800)), 8000, channel_axis=0), "channel_axis must be 1 or -1"),
        (lambda: Noise()([np.zeros((2, 800))], 8000), "For clips with channels, pass channel_axis=0"),
        (lambda: Noise(transform=Mixup()), "leave out mixers"),
        (lambda: Invert()(Batch(CLIP[None], 8000, targets=CLIP[None])), "set its moves_targets"),
        (lambda: Compose([LogMel(8000), SpecAugment()])(Batch(CLIP[None], 8000, targets=CLIP[None])), "cannot follow"),
        (lambda: Noise()(CLIP), "needs the audio's rate"),
        (lambda: Noise()(Batch(CLIP[None], 8000), sample_rate=16000), "contradicts"),
        (lambda: Noise()("clip.wav", sample_rate=8000), "takes a Batch, a numpy array"),
        (lambda: Noise()([1, 2], sample_rate=8000), "divide 16-bit samples"),
        (lambda: FreqMask()(CLIP), r"expects features as \(frames, bins\)"),
        (lambda: FreqMask()(Batch(CLIP[None], 8000)), "expects features .* not waveform"),
        (lambda: Mixup()(CLIP, sample_rate=8000), "mixing needs several clips"),
        (lambda: Batch(CLIP[None], 8000).replace(dat=CLIP), "no field 'dat': did you mean data"),
        (lambda: setattr(Gain(), "gain_db", (6, -6)), "gain_db has its bounds reversed"),
        (lambda: setattr(Gain(), "p", 50), "p must lie between 0 and 1"),
        (lambda: Gain(Choice("loud", "soft")), "gain_db must be a number"),
        (lambda: Gain()([CLIP, CLIP.astype(np.int16)], 8000), "some clips hold integers"),
        (lambda: FreqMask()([np.ones((80, 5)), np.ones((80, 9))]), "differ only in their first axis, which is time"),
        (lambda: FreqMask(time_axis=0)(np.ones((2, 9, 8))), "one of the last two axes"),
        (lambda: FreqMask()(Batch(np.ones((2, 9, 8)), 100), time_axis=-1), "a Batch always has time before the bins"),
        (lambda: Gain(time_axis=0)(CLIP, 8000), "time_axis is for features"),
        (lambda: Compose([FreqMask(time_axis=-1), FreqMask(time_axis=-2)]), "give them one time_axis"),
        (lambda: Gain(p=1.5), "p must lie between 0 and 1"),
        (lambda: Normalize(p=0.5), "p must be 1"),
        (lambda: Gain().replay(Batch(CLIP[None], 8000), {"noise": {}}), "hold no 'gain'"),
        (lambda: Gain().replay(Batch(CLIP[None], 8000), {"gain": {"applied": [1, 1]}}), "for 2 examples"),
        (lambda: from_config({"_target_": "ablate.augment.Noise", "snr": 5}), "'snr': did you mean 'snr_db'"),
        (lambda: from_config({"_target_": "ablate.augment.Noise", "source": "???"}), "needs a value for source"),
        (lambda: from_config({"_target_": "ablate.augment.Nois"}), "cannot import the transform"),
        (lambda: from_config({"_target_": "pathlib.Path"}), "is not a transform"),
    ],
)
def test_a_wrong_call_says_how_to_mend_it(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def test_repr_shows_every_parameter():
    assert (
        repr(Speed("0.9|1.1", p=0.5, seed=3, name="pace"))
        == "Speed(factor=Choice(0.9, 1.1), p=0.5, seed=3, name='pace')"
    )


class Wider(SpecAugment):
    def __init__(self, extra=1):
        super().__init__(freq_width=20 + extra, seed=0)
        self.extra = extra


@pytest.mark.parametrize("build", [lambda: SpecAugment(seed=0), Wider])
def test_an_argument_that_is_set_later_is_what_runs(build):
    masks = build().eval()
    masks.freq_count = masks.time_count = masks.max_frames = 0
    assert not masks.training
    assert masks.train()(np.ones((300, 80))).all()


def test_what_is_saved_after_an_assignment_is_what_runs():
    noise, choice = Noise(seed=0), OneOf([Gain(), Noise()], seed=0)
    noise.color, noise.snr_db, choice.transforms = "pink", [0, 1], [Gain(-20), Invert()]
    batch = Batch(np.tile(CLIP, (8, 1)), 8000, ids=range(8), epoch=0)
    for changed in (noise, choice):
        assert torch.equal(changed(batch).data, from_config(changed.to_config())(batch).data)
    with pytest.raises(ValueError, match="weights must hold 2 numbers"):
        choice.weights = [1]
    assert choice.weights is None


def test_an_assignment_does_not_restart_the_sequence_of_draws():
    gain = Gain((-6, 0), seed=0)
    first = gain(CLIP, 8000)
    gain.gain_db = (-6, 0)
    assert not np.array_equal(gain(CLIP, 8000), first)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision_is_worked_on_as_float32(dtype):
    features = (torch.randn(3000, 80, generator=torch.Generator().manual_seed(0)) * 6 - 5).to(dtype)
    for build in (Standardize, lambda: SpecAugment(fill="mean", seed=0)):
        assert torch.equal(build()(features), build()(features.float()).to(dtype))


def test_clips_keep_their_own_precision_and_any_byte_order_is_read():
    clips = [CLIP.astype(np.float16), CLIP, CLIP.astype(">f4")]
    for given, out in zip(clips, Invert()(clips, 8000), strict=True):
        assert out.dtype.itemsize == given.dtype.itemsize
        assert np.array_equal(out, -given)


def test_floats_at_the_scale_of_16_bit_samples_raise_a_warning():
    with pytest.warns(UserWarning, match="reaches 3277: divide 16-bit samples by 32768"):
        LogMel()(CLIP * 32768)


class Muted(Gain):
    def apply(self, batch, draws):
        return batch.replace(data=batch.data * 0)


@pytest.mark.parametrize(
    "build",
    [
        lambda: Gain((-20, 20), p=0.7, seed=0),
        lambda: Muted(seed=0),
        lambda: Shift((-1, 1), p=0.7, seed=0),
        lambda: Shift(seconds=Choice(-1, 0, 0.01, 1), seed=0),
        lambda: Shift(fill="ambient", seed=0),
        lambda: Compose([OneOf([Noise(), Speed(p=0.5)], p=0.5), Gain(p=0.3)], seed=0),
    ],
)
def test_a_bare_clip_comes_out_as_it_would_in_a_batch_of_one(build):
    bare, batched = build(), build()
    for size in [1, 2, *range(300, 330)]:
        clip = np.random.default_rng(size).normal(0, size % 4 * 0.2, size).astype(np.float32)
        given = clip[None] if size % 2 else clip
        out, expected = bare(given, 8000), batched(Batch(clip[None], 8000)).data.numpy()
        np.testing.assert_allclose(out, expected if size % 2 else expected[0], rtol=1e-6, strict=True)
