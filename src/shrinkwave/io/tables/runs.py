"""The stretches of an axis along which rows are neighbours."""

import numpy as np

from shrinkwave._types import Array

_GAP = 5.0  # times a long step nearby: fewer would cut at weekends and at chance gaps of random sampling
_BLOCK = 32  # steps over which the sampling rate is taken to be steady
_LONG = 0.8  # the quantile that counts as a long step


def find_breaks(axis: Array) -> Array:
    """The rows that follow a long gap, or a jump back to the start of another sweep."""
    known = np.flatnonzero(np.isfinite(axis))
    steps = np.diff(axis[known]) / np.diff(known)
    moving = np.flatnonzero(steps)
    sizes = np.abs(steps[moving])
    if len(sizes) < 3 or sizes.max() <= _GAP * sizes.min():
        return moving[:0]
    return np.asarray(known[moving[sizes > _GAP * _long_steps(sizes)] + 1])


def _long_steps(sizes: Array) -> Array:
    """For each step, a long one among those just before it or those just after it, whichever is longer."""
    width = min(_BLOCK, len(sizes))
    starts = np.minimum(np.arange(0, len(sizes), width), len(sizes) - width)
    blocks = np.lib.stride_tricks.sliding_window_view(sizes, width)[starts]
    levels = np.pad(np.quantile(blocks, _LONG, axis=1, method="lower"), 1, mode="edge")
    return np.repeat(np.max([levels[:-2], levels[1:-1], levels[2:]], axis=0), width)[: len(sizes)]
