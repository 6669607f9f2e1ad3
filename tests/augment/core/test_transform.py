import numpy as np
import pytest
import torch

from ablate.augment import Batch, FreqMask, Gain, Mixup, Noise, Normalize, Speed, Transform, from_config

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
        (lambda: Noise()(np.zeros((16000, 2)), sample_rate=16000), r"expected mono audio as \(samples,\)"),
        (lambda: Noise()(np.zeros((4, 1, 800)), sample_rate=16000), r"expects mono audio as \(samples,\)"),
        (lambda: Noise()(CLIP), "needs the audio's rate"),
        (lambda: Noise()(Batch(CLIP[None], 8000), sample_rate=16000), "contradicts"),
        (lambda: Noise()([0.1, 0.2], sample_rate=8000), "takes a Batch, a numpy array"),
        (lambda: FreqMask()(CLIP), r"expects features as \(frames, bins\)"),
        (lambda: FreqMask()(Batch(CLIP[None], 8000)), "expects features .* not waveform"),
        (lambda: Mixup()(CLIP, sample_rate=8000), "mixing needs several clips"),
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
