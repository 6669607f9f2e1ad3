import numpy as np
import pytest
import torch

from ablate.augment import (
    Batch,
    Compose,
    FreqMask,
    Gain,
    LogMel,
    Mixup,
    Noise,
    Normalize,
    OneOf,
    Pitch,
    Reverb,
    Shift,
    Speed,
    Standardize,
    TimeMask,
    TimeWarp,
    in_default_order,
)


def clips(count):
    return Batch(np.full((count, 400), 0.1, np.float32), 16000, ids=range(count), epoch=0)


def names(transforms):
    return [transform.name for transform in transforms]


def test_a_repeated_transform_gets_a_name_and_draws_of_its_own():
    gain = Gain()
    draws = Compose([gain, gain], seed=0)(clips(4)).draws
    assert list(draws) == ["gain", "gain_2"]
    assert not np.array_equal(draws["gain"]["gain_db"], draws["gain_2"]["gain_db"])


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ([Noise, FreqMask], "FreqMask works on features.*put LogMel before it"),
        ([LogMel, Noise], "Noise works on waveform.*put it before LogMel"),
        ([torch.nn.ReLU], "list of Transform objects"),
    ],
)
def test_a_wrong_order_is_refused_when_it_is_built(members, message):
    with pytest.raises((ValueError, TypeError), match=message):
        Compose([member() for member in members])


def test_the_default_order_runs_from_speed_to_time_masks():
    kinds = (Speed, Pitch, Shift, Reverb, Noise, Gain, Mixup, Normalize, LogMel, TimeWarp, FreqMask, TimeMask)
    assert tuple(map(type, in_default_order(kind() for kind in reversed(kinds)))) == kinds


def test_the_halves_lie_on_either_side_of_the_front_end():
    chain = Compose([Noise(), Compose([Normalize(), LogMel(), Standardize()]), FreqMask()])
    assert names(chain.waveform.leaves()) == ["noise", "normalize"]
    assert names(chain.front_end.leaves()) == ["logmel", "standardize"]
    assert names(chain.features.leaves()) == ["freqmask"]


def test_an_empty_half_passes_anything_through():
    features = np.ones((30, 80))
    assert Compose([Noise()]).features(features) is features


def test_a_half_taken_anew_for_every_clip_still_draws_its_gate_afresh():
    chain = Compose([Gain(-6)], seed=0, p=0.5)
    assert 10 < sum(chain.waveform(np.ones(10), sample_rate=8000)[0] == 1 for _ in range(50)) < 40


def test_in_evaluation_only_the_preprocessing_is_left():
    chain, clean = Compose([Noise(), LogMel(), FreqMask()]), LogMel()(clips(2)).data
    assert torch.equal(chain(clips(2), train=False).data, clean)
    assert torch.equal(chain.eval()(clips(2)).data, clean)
    assert torch.equal(chain.features(chain.front_end(chain.waveform(clips(2)))).data, clean)


def test_a_gate_on_the_whole_chain_switches_its_members_together():
    draws = Compose([Gain(), Noise()], seed=0, p=0.5)(clips(40)).draws
    assert 0 < draws["compose"]["applied"].sum() < 40
    assert (
        draws["gain"]["applied"].tolist() == draws["noise"]["applied"].tolist() == draws["compose"]["applied"].tolist()
    )


def test_one_of_gives_each_example_exactly_one_member_by_the_weights():
    out = OneOf([Gain(-20), Gain(-40), Gain(-60)], weights=[3, 0, 1], p=0.8, seed=0)(clips(4000))
    levels = np.rint(20 * np.log10(out.data[:, 0].numpy() / 0.1))
    assert [np.mean(levels == level) for level in (0, -20, -60)] == pytest.approx([0.2, 0.6, 0.2], abs=0.025)
    assert set(levels) == {0, -20, -60}
    assert np.array_equal(out.draws["gain_3"]["applied"], levels == -60)


@pytest.mark.parametrize(
    ("members", "weights"), [([], None), ([Gain, FreqMask], None), ([Normalize], None), ([Gain], [1, 1]), ([Gain], [0])]
)
def test_one_of_refuses_what_it_cannot_choose_among(members, weights):
    with pytest.raises(ValueError, match=r"OneOf needs|weights must"):
        OneOf([member() for member in members], weights)


def test_features_are_resized_inside_containers_and_shares_stay():
    masks = [TimeWarp(10), OneOf([FreqMask(8), FreqMask(adaptive_width=0.2)]), TimeMask(adaptive_count=0.04)]
    warp, fixed, scaled, time = Compose([LogMel(bins=80), *masks]).features_for(bins=40, hop_ms=20).leaves()
    assert (warp.max_frames, fixed.width, scaled.adaptive_width) == (5, 4, 0.2)
    assert (time.width, time.adaptive_count) == ((0, 20), 0.08)  # as many masks a second as before


def test_features_that_record_no_front_end_are_not_resized():
    mask = FreqMask(8)
    assert Compose([mask]).features_for(bins=40, hop_ms=20).leaves() == [mask]
