"""A bounded, even sample of the data in small tiles."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from shrinkwave._types import Array, Shape

_SIDES = {1: 32, 2: 16, 3: 8}  # by number of axes: larger tiles resolve more frequencies, and fewer are free of signal
_MOST_SAMPLES = {1: 1 << 17, 2: 1 << 19, 3: 1 << 19}  # trades time for precision


def tile_shape(space: Shape, doublings: int = 0) -> Shape:
    """A tile that spans up to three axes, those that are long enough to have a spectrum."""
    spanned = [axis for axis in np.argsort(space, kind="stable")[::-1][:3] if space[axis] >= _SIDES[3]]
    side = _SIDES[max(len(spanned), 1)] << doublings
    return tuple(min(side, length // 2 * 2) if axis in spanned else 1 for axis, length in enumerate(space))


def spanned_axes(tile: Shape) -> int:
    """The number of axes along which a tile has more than one sample."""
    return max(1, sum(side > 1 for side in tile))


def cut_tiles(planes: Array, tile: Shape) -> tuple[Array, tuple[Array, ...]]:
    """Tiles of shape (planes, tiles, *tile) on an even grid, at most half overlapping, and the grid's centres."""
    most = max(_MOST_SAMPLES[spanned_axes(tile)] // (len(planes) * math.prod(tile)), 8)
    counts = [2 * (length - side) // max(side, 2) + 1 for length, side in zip(planes.shape[1:], tile, strict=True)]
    while math.prod(counts) > most:
        axis = counts.index(max(counts))
        counts[axis] = most if len(counts) == 1 else int(0.9 * counts[axis])
    windows = sliding_window_view(planes, (1, *tile))
    starts = [np.arange(n) * (last - 1) // max(n - 1, 1) for n, last in zip(counts, windows.shape[1:], strict=False)]
    tiles = windows[(slice(None), *np.ix_(*starts))].reshape(len(planes), -1, *tile)
    return tiles, tuple(start + (side - 1) / 2 for start, side in zip(starts, tile, strict=True))
