"""Channels and targets, where transforms differ. What all of them promise is in test_contract.py."""

import numpy as np
import pytest
import soundfile
import torch

from ablate.augment import (
    Batch,
    Bursts,
    Compose,
    Dither,
    Foreign,
    FreqMask,
    Gain,
    LogMel,
    Noise,
    Reverb,
    Shift,
    Speed,
    Standardize,
    SwapChannels,
    pad,
)
from tests.augment.tones import hiss

RATE = 8000
STEREO = hiss(2, 4000)


def test_every_layout_of_one_clip_gives_the_same_and_comes_back_as_it_was_given():
    def run(given, **axis):
        return Compose([Speed(), Shift(), Noise()], seed=0)(given, RATE, **axis)

    expected = run(STEREO[None])[0]
    assert np.array_equal(run(STEREO, channel_axis=0), expected)
    assert np.array_equal(run(STEREO.T, channel_axis=-1), expected.T)
    assert np.array_equal(run([STEREO.T, STEREO.T[:900]], channel_axis=1)[0], expected.T)
    assert run(STEREO.tolist(), channel_axis=0) == expected.tolist()
    assert run(STEREO[0].tolist()) == run(STEREO[0]).tolist()
    assert run([STEREO[0].tolist(), [0.5]])[0] == run(STEREO[0]).tolist()
    data, lengths = pad([STEREO.T, STEREO.T[:900]], channel_axis=-1)
    assert np.array_equal(run(Batch(data, RATE, lengths)).select([0]).data[0], expected)


def test_two_rows_are_two_clips_if_the_call_or_an_earlier_batch_says_so():
    shift = Shift(seed=0)
    shift(hiss(8, 4000), RATE)
    for out in (shift(STEREO, RATE), Shift(seed=0)(STEREO, RATE, channel_axis=None)):
        assert (out[0] == 0).sum() != (out[1] == 0).sum()


@pytest.mark.parametrize("adds", [Noise(), Noise(color="pink"), Bursts(seed=0), Dither(), Shift(0.5, fill="ambient")])
def test_synthetic_noise_is_independent_in_each_channel(adds):
    out = adds(Batch(np.full((1, 3, 40000), 1e-3), RATE, ids=[0], epoch=0)).data[
        0, :, : 20000 if isinstance(adds, Shift) else None
    ]
    assert np.abs(np.corrcoef(np.diff(out)) - np.eye(3)).max() < 0.2


def test_a_noise_with_as_many_channels_is_used_channel_by_channel_at_one_ratio(tmp_path):
    noise = hiss(2, 4000, seed=1) * [[1], [0.25]]
    soundfile.write(tmp_path / "noise.wav", noise.T, RATE, "FLOAT")
    added = Noise(20, tmp_path)(STEREO, RATE, channel_axis=0) - STEREO
    np.testing.assert_allclose(added, noise * np.linalg.norm(STEREO) / np.linalg.norm(noise) / 10, atol=1e-6)
    in_three = Noise(20, tmp_path)(np.ones((3, 4000)), RATE, channel_axis=0)
    assert (in_three == in_three[0]).all()


def test_a_room_with_as_many_channels_gives_its_own_delays_and_levels(tmp_path):
    room = np.zeros((100, 2))
    room[37], room[30] = (-0.25, 0), (0, 0.5)
    soundfile.write(tmp_path / "room.wav", room, RATE)
    clicks = np.eye(1, 500, 50)[None].repeat(2, axis=1)
    out = Reverb(tmp_path, moves_targets=True)(Batch(clicks, RATE, targets=clicks[:, 0]))
    assert out.data[0].abs().argmax(dim=1).tolist() == [57, 50]
    assert out.data[0, 0, 57] / out.data[0, 1, 50] == pytest.approx(-0.5)
    assert torch.equal(out.targets, out.data[:, 0])


def test_a_mono_target_has_no_channels_to_swap():
    out = SwapChannels()(Batch(STEREO[None], RATE, targets=STEREO[None, :, None]))
    assert np.array_equal(out.data[0], STEREO[::-1]) and np.array_equal(out.targets[0, :, 0], STEREO)


def test_features_keep_the_channels_and_their_levels_and_the_targets_stay_audio():
    pair = STEREO[None, [0, 0]] * np.float32([[1], [0.5]])
    out = Compose([Gain(-20), LogMel(RATE, 20), Standardize(mode="mean"), FreqMask(5, 1)])(
        Batch(pair, RATE, targets=pair)
    )
    near, far = out.data[0]
    assert torch.equal(near == 0, far == 0) and (near - far)[near != 0].mean() == pytest.approx(np.log(4), abs=0.02)
    np.testing.assert_allclose(out.select([0]).targets, pair / 10, rtol=1e-5)


def test_writing_in_place_spares_targets_that_are_the_input_itself():
    clean = torch.from_numpy(STEREO.copy())
    out = Noise()(Batch(clean, RATE, targets=clean), inplace=True)
    assert np.array_equal(out.targets, STEREO) and not np.array_equal(clean, STEREO)


def test_a_function_that_would_part_the_sound_from_its_targets_is_refused():
    with pytest.raises(ValueError, match="changes the length of clips, but not of their targets"):
        Foreign(lambda samples, rate: samples[::2])(Batch(STEREO, RATE, targets=STEREO))
