"""Local means over wide windows, at a cost that grows with the logarithm of the width."""

import numpy as np

from shrinkwave._native.compile import kernel
from shrinkwave._types import Array


def smooth(values: Array, first: Array | int, last: Array | int) -> Array:
    """Average in place along the last axis, with taps (¼, ½, ¼) at spacings that double from `first` up to `last`.

    From a first spacing of 1 that is a triangle of half-width `2 · last`. The spacings broadcast against the other
    axes. `values` must be contiguous.
    """
    spacings = np.empty((*values.shape[:-1], 2), np.int64)
    spacings[..., 0], spacings[..., 1] = first, last
    lines = values.reshape(-1, values.shape[-1])
    _smooth_lines(lines, spacings.reshape(-1, 2), np.empty_like(lines[0]), values.dtype.type(0.25))
    return values


@kernel
def _smooth_lines(lines: Array, spacings: Array, spare: Array, quarter: float) -> None:
    size = lines.shape[1]
    for row in range(len(lines)):
        line, step = lines[row], spacings[row, 0]
        while step <= min(spacings[row, 1], size // 2):
            for i in range(size):
                spare[i] = quarter * line[i]
            inner, middle, ahead = line[step:], spare[step:], spare[2 * step :]
            for i in range(size - 2 * step):
                inner[i] = spare[i] + middle[i] + middle[i] + ahead[i]
            # Near an end, the neighbour that exists counts twice.
            tail, own, behind = line[size - step :], spare[size - step :], spare[size - 2 * step :]
            for i in range(step):
                line[i] = spare[i] + spare[i] + middle[i] + middle[i]
            for i in range(step):
                tail[i] = own[i] + own[i] + behind[i] + behind[i]
            step *= 2
