from pathlib import Path

import numpy as np
import pytest
import torch
import yaml
from scipy import stats

from ablate.augment import Batch, Choice, Event, FreqMask, SpecAugment, TimeMask, TimeWarp, from_config


def ones(count, frames=300, bins=80, **fields):
    batch = Batch(torch.ones(count, frames, bins), 100, **fields)
    return batch.replace(data=batch.data * batch.valid())


def noise(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(0))


@pytest.mark.parametrize(
    ("name", "row"),
    {
        "lb": (80, 27, 1, 100, 1.0, 1, "zero"),
        "ld": (80, 27, 2, 100, 1.0, 2, "zero"),
        "sm": (40, 15, 2, 70, 0.2, 2, "zero"),
        "ss": (40, 27, 2, 70, 0.2, 2, "zero"),
        "mild": (5, 30, 2, 40, 1.0, 2, "mean"),
        "keyword": (0, 15, 1, 20, 0.2, 1, "mean"),
        "adaptive": (80, 27, 2, 100, 1.0, 2, "zero"),
    }.items(),
)
def test_a_preset_and_its_option_have_the_published_settings(name, row):
    W, F, mF, T, p, mT, fill = row
    ratio = 0.04 if name == "adaptive" else 0
    expected = SpecAugment(W, (0, F), mF, (0, T), mT, p, ratio, ratio, 20, fill).to_config()
    option = yaml.safe_load((Path(__file__).parents[3] / f"conf/specaug/{name}.yaml").read_text())
    assert SpecAugment.preset(name.upper()).to_config() == from_config(option).to_config() == expected


def test_a_frequency_mask_hides_whole_bins_and_a_time_mask_whole_frames():
    features = np.ones((300, 80), np.float32)
    by_bin, by_frame = FreqMask(10, 1)(features) == 0, TimeMask(10, 1)(features) == 0
    assert (by_bin.all(axis=0).sum(), by_bin.sum()) == (10, 10 * 300)
    assert (by_frame.all(axis=1).sum(), by_frame.sum()) == (10, 10 * 80)


def test_equal_spectrograms_get_different_masks():
    assert len(SpecAugment.preset("ld", seed=0)(ones(8)).data.unique(dim=0)) == 8


@pytest.mark.parametrize(("kind", "axis"), [(FreqMask, "freq"), (TimeMask, "time")])
def test_widths_are_even_below_the_bound_and_starts_even_over_the_places_that_fit(kind, axis):
    def counts(width, field):
        drawn = kind(width, 20, seed=0)(ones(300, 30, 30)).draws[kind.__name__.lower()]
        return np.bincount(drawn[f"{axis}_{field}"].ravel())

    widths, starts = counts((0, 12), "width"), counts(10, "start")
    assert (len(widths), len(starts)) == (12, 21)
    assert min(stats.chisquare(widths).pvalue, stats.chisquare(starts).pvalue) > 0.001
    assert np.flatnonzero(counts((4, 7), "width")).tolist() == [4, 5, 6]
    assert np.flatnonzero(counts(Choice(2, 9), "width")).tolist() == [2, 9]
    assert np.flatnonzero(counts((5, 5), "width")).tolist() == [5]


def test_a_short_clips_masks_lie_within_its_own_frames():
    drawn = TimeMask((0, 100), 50, seed=0)(ones(2, 1000, lengths=[50, 1000])).draws["timemask"]
    short, long = (drawn["time_start"] + drawn["time_width"]).max(axis=1)
    assert short == 50
    assert 900 < long <= 1000


def test_the_cap_is_a_share_of_each_clip():
    drawn = TimeMask((0, 70), 200, max_fraction=0.29, seed=0)(ones(2, 1000, lengths=[100, 1000])).draws["timemask"]
    assert drawn["time_width"].max(axis=1).tolist() == [29, 69]


def test_adaptive_masks_grow_with_the_clip_up_to_the_most_allowed():
    batch = ones(3, 1000, 4, lengths=[20, 200, 1000])
    by_count = TimeMask(5, adaptive_count=0.04)(batch).draws["timemask"]
    by_width = TimeMask(count=500, adaptive_width=0.04, seed=0)(batch).draws["timemask"]
    assert (by_count["time_width"] > 0).sum(axis=1).tolist() == [0, 8, 20]
    assert by_count["applied"].tolist() == [False, True, True]
    assert by_width["time_width"].max(axis=1).tolist() == [0, 7, 39]


@pytest.mark.parametrize(("bins", "widest"), [(40, 5), (80, 11), (768, 114)])
def test_the_scaled_masks_are_shares_of_the_bins_and_of_each_clip(bins, widest):
    masks = SpecAugment.preset("scaled", freq_count=1000, time_count=500, seed=0)
    drawn = masks(ones(2, 300, bins, lengths=[50, 300])).draws["specaugment"]
    assert drawn["freq_width"].max(axis=1).tolist() == [widest, widest]
    assert drawn["time_width"].max(axis=1).tolist() == [4, 29]
    assert (masks.at_strength(2).adaptive_freq_width, masks.at_strength(2).adaptive_width) == (0.3, 0.2)


def test_the_mean_fill_is_the_mean_of_the_clips_valid_frames():
    batch = Batch(noise(2, 100, 8) + 5, 100, [40, 100])
    out = TimeMask(40, 1, fill="mean")(batch)
    torch.testing.assert_close(out.data[0, :40], batch.data[0, :40].mean().expand(40, 8))


@pytest.mark.parametrize("off", [FreqMask(count=0), TimeMask(count=0), TimeWarp(0), SpecAugment(0, 5, 0, 5, 0)])
def test_zero_masks_or_no_reach_is_off(off):
    batch = Batch(noise(2, 100, 8), 100)
    out = off(batch)
    assert torch.equal(out.data, batch.data)
    assert not out.draws[off.name]["applied"].any()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"freq_width": (27, 0)}, "freq_width has its bounds reversed"),
        ({"time_width": (0, 0.2)}, "time_width takes whole numbers"),
        ({"time_count": -1}, "time_count must lie between"),
        ({"max_fraction": 20}, "max_fraction must lie between 0 and 1"),
        ({"fill": "noise"}, "fill must be one of zero, mean"),
    ],
)
def test_a_wrong_setting_is_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        SpecAugment(**settings)


def test_the_warp_is_a_bicubic_resize_of_each_side():
    batch = Batch(noise(3, 200, 6), 100, [200, 90, 130])
    out = TimeWarp(40, seed=0)(batch)
    drawn = out.draws["timewarp"]
    for clip, warped, size, centre, target in zip(
        batch.data, out.data, batch.sizes, drawn["centre"], drawn["moved_to"], strict=True
    ):
        sides = [
            torch.nn.functional.interpolate(side[None, None], (int(frames), 6), mode="bicubic")[0, 0]
            for side, frames in ((clip[:centre], target), (clip[centre:size], size - target))
        ]
        torch.testing.assert_close(warped[:size], torch.cat(sides), atol=1e-4, rtol=0)


def test_the_warps_centre_and_move_keep_to_the_papers_bounds():
    drawn = TimeWarp(5, seed=0)(ones(500, 14, 1)).draws["timewarp"]
    assert set(drawn["centre"]) == set(range(5, 9))
    assert set(drawn["moved_to"] - drawn["centre"]) == set(range(-4, 6))


def test_a_clip_too_short_to_warp_is_recorded_as_left_alone():
    assert TimeWarp(80)(ones(2, lengths=[160, 161])).draws["timewarp"]["applied"].tolist() == [False, True]


def test_events_follow_the_warp():
    batch = ones(1, 200, events=[[Event("dog", 0.5, 1.5)]])
    out = TimeWarp().replay(batch, {"timewarp": {"applied": [True], "centre": [100], "moved_to": [120]}})
    assert (out.events[0][0].onset, out.events[0][0].offset) == pytest.approx((0.6, 1.6))


@pytest.mark.parametrize(
    ("starts", "widths", "stays"),
    [([100, 0], [80, 0], True), ([100, 0], [81, 0], False), ([90, 155], [55, 60], False), ([100, 110], [60, 60], True)],
)
def test_an_event_leaves_the_labels_when_more_than_four_fifths_of_it_are_masked(starts, widths, stays):
    dog, cat = Event("dog", 1.0, 2.0), Event("cat", 2.5, 3.0)
    draws = {"timemask": {"applied": [True], "time_start": [starts], "time_width": [widths]}}
    assert TimeMask().replay(ones(1, events=[[dog, cat]]), draws).events == [[dog, cat] if stays else [cat]]


@pytest.mark.parametrize("fill", ["zero", "mean"])
def test_as_a_layer_it_gives_the_same_output_and_passes_gradients(fill):
    layer = SpecAugment(3, (1, 3), 1, (1, 5), 1, fill=fill, p=0.7, seed=0)
    batch = Batch(noise(4, 12, 4).double(), 100, [12, 9, 5, 12], ids=range(4), epoch=0)
    hidden = batch.data.clone().requires_grad_()
    assert 0 < layer(batch).draws["specaugment"]["applied"].sum() < 4
    torch.testing.assert_close(layer(batch.replace(data=hidden)).data, layer(batch).data)
    assert torch.autograd.gradcheck(lambda data: layer(batch.replace(data=data)).data, hidden, fast_mode=True)
