"""The compiled loops: what they compute, and where they can be loaded."""

import runpy
import sys

import numpy as np
import pytest
import torch

from ablate.augment import Tempo
from ablate.augment.signal import wsola
from ablate.augment.signal.kernels import compiled, jit
from tests.augment.tones import RATE, hiss


def test_each_splice_is_the_best_match_within_reach_of_its_ideal_place():
    random, splices = np.random.default_rng(0), 0
    for seed in range(100):
        size, hop, tolerance = random.integers([1, 2, 0], [600, 45, 25]).tolist()
        length = max(round(size * random.uniform(0.25, 4)), 1)
        clip, starts = hiss(size, seed=seed), np.empty(-(-length // hop), np.int64)
        compiled("splices").find_starts(clip, length, hop, tolerance, starts)
        pieces = np.lib.stride_tricks.sliding_window_view(np.pad(clip.astype(float), (0, 2 * hop)), hop)
        for frame in np.flatnonzero(np.diff(starts) != hop) + 1:
            ideal = round((frame + 1) * hop * size / length) - hop
            if tolerance <= ideal <= size - 2 * hop - tolerance:
                near = pieces[ideal - tolerance : ideal + tolerance + 1]
                match = near @ pieces[starts[frame - 1] + hop] / np.linalg.norm(near, axis=1)
                assert abs(starts[frame] - ideal) <= tolerance
                assert match[starts[frame] - ideal + tolerance] == pytest.approx(match.max(), abs=1e-3)
                splices += 1
    assert splices > 1000


@pytest.mark.parametrize("rate", [10, 1000, 11025])
def test_at_any_length_they_stay_within_the_clip_and_agree_with_the_path_that_passes_gradients(rate):
    sizes = [*range(1, 12), *np.random.default_rng(0).integers(12, 900, 30).tolist()]
    data, lengths = torch.from_numpy(hiss(len(sizes), 900)), np.rint(np.resize([0.6, 4, 1.1, 0.9], len(sizes)) * sizes)
    data[torch.arange(900) >= torch.tensor(sizes)[:, None]] = torch.nan  # a read past the end would show
    plain, tracked = (
        wsola.stretch([row[:size] for row, size in zip(rows, sizes, strict=True)], lengths.astype(int).tolist(), rate)
        for rows in (data.numpy(), data.clone().requires_grad_())
    )
    for in_numba, in_torch in zip(plain, tracked, strict=True):
        np.testing.assert_allclose(in_numba, in_torch.detach(), atol=1e-6, equal_nan=False)


def test_samples_that_are_not_finite_stay_in_their_clip():
    clips = hiss(3, 4000)
    clips[0, 1000], clips[1, 1000] = np.nan, np.inf
    out = Tempo(0.8)(clips, RATE)
    assert np.array_equal(out[2], Tempo(0.8)(clips[2], RATE))
    assert np.isfinite(out[:, 3000:]).all()


def test_building_a_transform_loads_them_so_that_forked_workers_need_not():
    compiled.cache_clear()
    Tempo()
    assert compiled.cache_info().currsize == 1


@pytest.mark.parametrize("has_a_home", [True, False])
@pytest.mark.skipif(sys.platform != "linux", reason="the user's cache folder is elsewhere")
def test_a_read_only_install_keeps_them_in_the_users_cache_or_compiles_them_each_time(
    has_a_home, tmp_path, monkeypatch
):
    """A file in place of a folder stops even root from writing there. A tiny loop stands in for the real ones."""
    splices, home = compiled("splices"), tmp_path / ("home" if has_a_home else "__pycache__")
    assert splices.find_starts.stats.cache_path and splices.overlap_add.stats.cache_path
    (tmp_path / "__pycache__").touch()
    (tmp_path / "loop.py").write_text("def doubled(x): return 2 * x")
    monkeypatch.setenv("XDG_CACHE_HOME", str(home))
    monkeypatch.setattr("numba.config.CACHE_DIR", "")
    for hits in (0, has_a_home):
        kernel = jit.kernel("int64(int64)")(runpy.run_path(str(tmp_path / "loop.py"), run_name="loop")["doubled"])
        assert (kernel(21), len(kernel.stats.cache_hits)) == (42, hits)
        assert str(kernel.stats.cache_path).startswith(str(home) if has_a_home else "None")
