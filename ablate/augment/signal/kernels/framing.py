"""The loop of `ablate.models.windows`."""

import numpy as np

from ablate.augment.signal.kernels.jit import kernel


@kernel("void(f4[:, ::1], f4[:, ::1], i8[::1], i8[::1], i8[::1], i8, i8, i8, b1)")
def exchange(
    frames: np.ndarray,
    windows: np.ndarray,
    starts: np.ndarray,
    counts: np.ndarray,
    wanted: np.ndarray,
    stride: int,
    span: int,
    lead: int,
    backward: bool,
) -> None:
    """Copy the frames into their windows or, going `backward`, add each window to its frames."""
    flat, width, row = frames.reshape(-1), frames.shape[1], 0
    for clip in range(len(counts)):
        for number in range(wanted[clip]):
            first = number * stride - lead
            low = min(max(-first, 0), span)
            high = max(min(counts[clip] - first, span), low)
            inside, heard = windows[row, low * width : high * width], flat[(starts[clip] + first + low) * width :]
            if backward:
                for at in range(len(inside)):
                    heard[at] += inside[at]
            else:
                windows[row, : low * width] = 0
                for at in range(len(inside)):
                    inside[at] = heard[at]
                windows[row, high * width :] = 0
            row += 1
