"""Data rounded to steps that are coarse beside its noise."""

import math
from functools import partial

import numpy as np

from shrinkwave._native import threads
from shrinkwave._sampling import cut_tiles, tile_shape
from shrinkwave._types import Array

_LEAST_TIES = 0.4  # with fewer equal neighbours the noise is wider than a step, and rounding is just a part of it
_LEAST_SINGLE = 0.5  # the share of changes that must be of one step
_LEAST_FLICKER = 0.03  # the share of changes that must be undone at once; a clean square or a mask has none
_STAIRCASE = 16  # a clean signal that passes through this many adjacent levels is a rounded one, flicker or not
# In steps: the size of what a method removed, and how far the staircase that it left may then be from the truth.
_SLACK = ((0.2, 0.33, 0.5), (0.6, 0.17, 0.0))
_WIDEST = (512, 32)  # smoothing, for signals and for images: wider reaches longer treads, and takes longer
_TREADS = 4  # of the staircase, that the widest smoothing may span
_FEWEST_SAMPLES = 16
_SPAN = 1 << 19


def find_step(tiles: Array, declared: bool) -> float:
    """The step to which tiles of shape (planes, tiles, *tile) were coarsely rounded, or 0."""
    changes = _changes(tiles)
    moves = changes[changes > 0]
    if not len(moves) or (not declared and len(moves) > (1 - _LEAST_TIES) * len(changes)):
        return 0.0
    single = moves[moves < 1.5 * moves.min()]
    step = float(single[0] * np.mean(single / single[0]))
    if declared:
        return step
    rows = tiles.reshape(*tiles.shape[:2], -1)
    lively = np.mean(np.fmax.reduce(rows, -1) > np.fmin.reduce(rows, -1))  # the others may be a flat background
    if len(single) < _LEAST_SINGLE * len(moves) or len(moves) > (1 - _LEAST_TIES) * lively * len(changes):
        return 0.0
    up, down = _flickers(tiles, step)
    levels = len(np.unique(tiles[np.isfinite(tiles)]))
    flickers = up + down if levels > 2 else 2 * min(up, down)  # one level with lone pulses on it is clean
    return step if flickers >= max(_LEAST_FLICKER * len(moves), 3) or levels >= _STAIRCASE else 0.0


def rounded_level(plane: Array, step: float) -> float:
    """The standard deviation of noise and rounding together, which is at least that of the rounding."""
    bends = _changes(_tiles(plane), order=2) / step
    bends = bends[bends < 3.5]
    return step * math.sqrt(max(float(bends @ bends) / (6 * max(len(bends), 1)), 1 / 12))


def unround(estimate: Array, stack: Array, step: float) -> None:
    """Smooth away, in place, the staircase that is left where there was too little noise to blur the levels.

    Each sample takes the widest smoothing that stays close to the estimate around it, so larger jumps stay sharp.
    """
    if stack[0, 0].size < _FEWEST_SAMPLES:
        return
    for plane, data in zip(*(x.reshape(-1, *stack.shape[2:]) for x in (estimate, stack)), strict=True):
        tiles = _tiles(plane)
        removed = np.abs(tiles - _tiles(data)) / step
        removed = removed[removed < 2]
        slack = float(np.interp(math.sqrt(removed @ removed / max(len(removed), 1)), *_SLACK))
        slope = np.minimum(_changes(tiles) / step, 1).mean()
        treads = min(_TREADS, float(np.ptp(tiles)) / step / 2)  # more would flatten a swing of a few steps
        widest = min(treads / max(slope, 1e-9), _WIDEST[plane.ndim > 1])
        if slack and slope and widest >= 2:
            spans = threads.spans(len(plane), max(_SPAN * len(plane) // plane.size, int(8 * widest)))
            threads.run(partial(_smooth_span, plane.copy(), plane, slack * step, widest), spans)


def _smooth_span(plane: Array, out: Array, slack: float, widest: float, span: tuple[int, int]) -> None:
    from scipy.ndimage import maximum_filter, uniform_filter

    def blur(values: Array, width: int) -> Array:
        blurred: Array = uniform_filter(uniform_filter(values, width, mode="nearest"), width, mode="nearest")
        return blurred

    halo = 3 * int(widest + 1)
    start = max(span[0] - halo, 0)
    rough = plane[start : span[1] + halo]
    result, previous, share = rough.copy(), rough, np.ones_like(rough)
    for width in (2**octave + 1 for octave in range(1, int(math.log2(widest)) + 1)):
        smooth = blur(rough, width)
        smooth += blur(rough - smooth, width)  # which gives back the curvature that a blur takes
        close = maximum_filter(np.abs(smooth - rough) > slack, width) == 0
        share = np.minimum(share, uniform_filter(close.astype(rough.dtype), width))
        result += share * (smooth - previous)
        previous = smooth
    out[slice(*span)] = result[span[0] - start : span[1] - start]


def _tiles(plane: Array) -> Array:
    return cut_tiles(plane[None], tile_shape(plane.shape))[0]


def _changes(tiles: Array, order: int = 1) -> Array:
    """The sizes of the differences between neighbours along the tiles' longest axis."""
    changes = np.abs(np.diff(tiles, order, axis=-1 - int(np.argmax(tiles.shape[:1:-1]))))
    return changes[np.isfinite(changes)]


def _flickers(tiles: Array, step: float) -> tuple[int, int]:
    """The numbers of samples that lie one step above all their neighbours, and one step below."""
    axes = [axis for axis in range(2, tiles.ndim) if tiles.shape[axis] > 2]
    inner = tuple(slice(1, -1) if axis in axes else slice(None) for axis in range(tiles.ndim))
    rises = np.rint([(tiles - np.roll(tiles, shift, axis))[inner] / step for axis in axes for shift in (-1, 1)])
    return int((rises == 1).all(0).sum()), int((rises == -1).all(0).sum())
