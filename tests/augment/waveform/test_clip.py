import numpy as np
import pytest
import torch

from ablate.augment import Clip
from tests.augment.tones import RATE, tone


@pytest.mark.parametrize("needs_gradient", [False, True])
def test_each_clip_is_cut_under_its_own_peak_and_is_unchanged_below(needs_gradient):
    clips = torch.from_numpy(np.stack([tone(100, amplitude=0.8), tone(100, amplitude=0.01) - 0.01]))
    out = Clip(overload_db=20)(clips.clone().requires_grad_(needs_gradient), RATE, channel_axis=None)
    ceilings = torch.tensor([[0.08], [0.002]])
    torch.testing.assert_close(out, clips.clamp(-ceilings, ceilings))
    assert out.requires_grad == needs_gradient
