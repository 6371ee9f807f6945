"""Local means over wide windows, and the way from samples to the means of short cells and back."""

from functools import cache

import numpy as np

from shrinkwave._native.compile import kernel
from shrinkwave._native.vectors import advance, pointer
from shrinkwave._types import Array


def smooth(values: Array, first: int, last: int) -> Array:
    """Average in place along the last axis, with taps (¼, ½, ¼) at spacings that double from `first` up to `last`.

    From a first spacing of 1 that is a triangle of half-width `2 · last`. `values` must be contiguous.
    """
    size = values.shape[-1]
    _smooth_lines(values.reshape(-1, size), first, min(last, size // 2), np.empty(size, values.dtype))
    return values


def interpolate(cells: Array, width: int) -> Array:
    """`width` samples for each cell along the last axis, on straight lines between the cells' centres."""
    padded = np.concatenate([cells[..., :1], cells, cells[..., -1:]], axis=-1)
    neighbours = np.stack([padded[..., :-2], cells, padded[..., 2:]]).reshape(3, -1)
    samples: Array = neighbours.T @ _hats(width, cells.dtype)
    return samples.reshape(*cells.shape[:-1], -1)


@cache
def _hats(width: int, dtype: np.dtype[np.floating]) -> Array:
    offsets = (np.arange(width) + 0.5) / width - 0.5
    return np.maximum([-offsets, 1 - np.abs(offsets), offsets], 0).astype(dtype)


@kernel
def _smooth_lines(lines: Array, first: int, last: int, room: Array) -> None:
    size, spare, quarter = lines.shape[1], pointer(room), lines.dtype.type(0.25)
    for row in range(len(lines)):
        line, step = advance(pointer(lines), row * size), first
        while step <= last:
            for i in range(size):
                spare[i] = quarter * line[i]
            # Near an end, the neighbour that exists counts twice.
            for part in range(3):  # the start, the middle and the end
                start, stop = (0, step, size - step)[part], (step, size - step, size)[part]
                behind, ahead = advance(spare, -step if part else step), advance(spare, step if part < 2 else -step)
                for i in range(start, stop):
                    line[i] = behind[i] + spare[i] + spare[i] + ahead[i]
            step *= 2
