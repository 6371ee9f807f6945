"""Give faint peaks and stars back the size that shrinkage takes from them, in signals, images and volumes.

Shrinkage finds a feature and also shortens it. So lone bumps are looked for in a scale space (Lindeberg, 1998), and
the residual around each is fitted by least squares, as the relaxed LASSO refits what it selected (Meinshausen, 2007).
That spends three degrees of freedom on a bump, and leaves its height and its area nearly unbiased.

A place is an index into the flattened data, so that the same code serves every number of axes.
"""

import itertools
import math
from functools import cache, lru_cache

import numpy as np

from shrinkwave._native.compile import kernel
from shrinkwave._types import Array, Shape
from shrinkwave.noise.field import NoiseField

# A bump goes from being left alone to being refitted as its height passes so many standard errors, and so many times
# the roughness of its surroundings. An image has far more places than a signal for noise to pass by chance.
SIGNIFICANCE, IMAGE_SIGNIFICANCE, _SIGNIFICANCE_RAMP = 4.2, 4.7, 0.6
LONELINESS, _LONELINESS_RAMP = 6.0, 5.0
_LEAST_CURVATURE = 0.7  # of what a barely significant bump has: less would only cost the time to look

_WIDTHS = np.sqrt((4.0 ** np.arange(1, 6) - 1) / 6)  # the standard deviation of each scale's smoothing, in samples
_MARGINS = (4 << np.arange(len(_WIDTHS))) - 1  # the samples at an edge where a scale's curvature is not known
_IMAGE_SCALES = 3  # each takes about a twentieth of the fast method's time
# These are in units of a scale's width.
_ATOMS = (0.45, 0.85, 1.5)  # the Gaussians that are fitted
_PATCH_REACH = 3.5
_RINGS = (3.5, 4.5, 6.0, 8.0, 10.5)  # where the surroundings are sampled: unevenly, or a wave could pass for flat


def refit_peaks(noisy: Array, estimate: Array, variance: Array, correlation: Array | None) -> Array:
    """A corrected estimate, of shape (rows, *space). The given one may be overwritten.

    The noise has this `correlation`, as in `NoiseField`, and a `variance` that broadcasts to the data.
    """
    shape, data, flat = noisy.shape, noisy.ravel(), estimate.ravel()
    axes, strides = len(shape) - 1, _strides(shape)
    variance = variance.ravel() if variance.size == 1 else np.broadcast_to(variance, shape).ravel()
    count = min(len(_WIDTHS) if axes == 1 else _IMAGE_SCALES, int(_MARGINS.searchsorted(min(shape[1:]) / 2)))
    significance = SIGNIFICANCE if axes == 1 else IMAGE_SIGNIFICANCE

    smoothed = _scale_space(data, strides, count + 1)
    local = variance if variance.size == 1 else _scale_space(variance, strides, count)
    variances = (_unit_variances(correlation, axes)[:count, None] * local).astype(smoothed.dtype)
    # From one scale to the next, a bump that matches the first falls to 0.63 of its height for each axis.
    found = _most_curved(smoothed, (_LEAST_CURVATURE * significance * (1 - 0.63**axes)) ** 2 * variances, strides)
    scales, places = np.divmod(found, data.size)
    errors = np.sqrt(variances.take(scales if variance.size == 1 else found))
    measures, grid = np.zeros((2, len(found))), np.array([shape[1:], strides])
    _stand_out(flat, grid, _rings(axes), scales, places, smoothed.take(found), measures, np.empty((3, axes)))
    scores, loneliness = measures[0] / errors, measures[1]
    (lone,) = np.nonzero((scores > significance) & (loneliness > LONELINESS))
    if len(lone):
        trust = np.minimum((scores[lone] - significance) / _SIGNIFICANCE_RAMP, 1)
        trust *= np.minimum((loneliness[lone] - LONELINESS) / _LONELINESS_RAMP, 1)
        _add_fits(data, flat, variance, strides, scales[lone], places[lone], scores[lone], trust)
    return flat.reshape(shape)


def _scale_space(flat: Array, strides: Shape, count: int) -> Array:
    """The data after 1 to `count` filters (¼, ½, ¼) along each axis, at spacings that double. The margins are wrong."""
    smoothed = np.zeros((count, flat.size), flat.dtype)
    for scale, row in enumerate(smoothed):
        for stride in strides * 2:
            flat = flat[stride << scale :] + flat[: -(stride << scale)]
        start = (len(row) - len(flat)) // 2
        flat = np.multiply(flat, 0.25 ** len(strides), out=row[start : start + len(flat)])
    return smoothed


def _most_curved(smoothed: Array, least: Array, strides: Shape) -> Array:
    """The flat indices at which the squared change to the next scale is above `least` and a local maximum."""
    curvature = smoothed[:-1] - smoothed[1:]
    curvature *= curvature
    peaks, curvature = (curvature > least).ravel(), curvature.ravel()
    for stride in strides:
        rising = curvature[stride:] > curvature[:-stride]
        peaks[stride:] &= rising
        peaks[:-stride] &= ~rising
    return np.flatnonzero(peaks)


@kernel
def _stand_out(
    estimate: Array, grid: Array, rings: Array, scales: Array, places: Array, values: Array, out: Array, room: Array
) -> None:
    """Write each bump's height over the plane through the estimate around it, and that over the plane's misfit.

    `grid` holds each axis's length and stride. A bump at an edge is skipped, and one is given up at the first ring
    that is too rough. For each axis, `room` holds the bump's centre, Σ rise · offset and Σ offset².
    """
    axes, points = grid.shape[1], rings.shape[2]
    for bump in range(len(places)):
        scale, at_edge = scales[bump], False
        for axis in range(axes):
            centre = places[bump] // grid[1, axis] % grid[0, axis]
            at_edge |= centre < _MARGINS[scale] or centre + _MARGINS[scale] >= grid[0, axis]
            room[0, axis], room[1, axis], room[2, axis] = centre, 0.0, 0.0
        total = squares = misfit = height = 0.0
        for ring in range(0 if at_edge else len(_RINGS)):
            for point in range(points):
                place = places[bump]
                for axis in range(axes):
                    centre, last = int(room[0, axis]), grid[0, axis] - 1
                    place += grid[1, axis] * min(max(rings[scale, ring, point, axis], -centre), last - centre)
                rise = np.float64(values[bump] - estimate[place])
                total, squares = total + rise, squares + rise * rise
                for axis in range(axes):
                    room[1, axis] += rise * rings[scale, ring, point, axis]
                    room[2, axis] += rings[scale, ring, point, axis] ** 2
            height = total / ((ring + 1) * points)
            misfit = squares - total * height
            for axis in range(axes):
                misfit -= room[1, axis] * room[1, axis] / room[2, axis]
            misfit = max(misfit / (len(_RINGS) * points), 1e-12 * squares + 1e-30)
            if height * height < LONELINESS * LONELINESS * misfit:
                break
        out[0, bump], out[1, bump] = abs(height), 0.0 if at_edge else abs(height) / math.sqrt(misfit)


def _add_fits(
    data: Array,
    estimate: Array,
    variance: Array,
    strides: Shape,
    scales: Array,
    places: Array,
    scores: Array,
    trust: Array,
) -> None:
    """Add the residual's projection on each bump's atoms. A peak found at several scales gets the best one."""
    claimed = np.zeros(data.size, np.float32)
    groups = [(scales == scale, *_patch(scale, strides)) for scale in sorted(set(scales.tolist()))]
    scores = scores.astype(np.float32)
    for chosen, offsets, _ in groups:
        np.maximum.at(claimed, (places[chosen, None] + offsets).ravel(), scores[chosen].repeat(len(offsets)))
    best = scores >= claimed[places]
    for chosen, offsets, atoms in groups:
        patches = places[chosen & best, None] + offsets
        residual = data[patches] - estimate[patches]
        if variance.size > 1:  # a noisy sample must not spill into its quiet neighbours
            residual *= variance[patches].min(axis=1, keepdims=True) / variance[patches]
        estimate[patches] += trust[chosen & best, None] * (residual @ atoms) @ atoms.T


def _unit_variances(correlation: Array | None, axes: int) -> Array:
    """The variance of unit noise at each scale."""
    triangles = _triangles()
    if correlation is None:
        return np.asarray(np.vecdot(triangles, triangles) ** axes)
    variances = NoiseField(np.ones((1,) * (2 + axes)), correlation).atom_variance([triangles] * axes)
    return np.asarray(variances[(np.arange(len(triangles)),) * axes])


def _strides(shape: Shape) -> Shape:
    """The step in the flattened data along each space axis."""
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(1, len(shape)))


@cache
def _triangles() -> Array:
    """Each scale's smoothing along one axis, as a row of taps."""
    halves = (2 << np.arange(len(_WIDTHS)))[:, None]
    taps: Array = np.maximum(halves - np.abs(np.arange(-halves.max(), halves.max())), 0) / halves**2
    return taps


@lru_cache(64)
def _patch(scale: int, strides: Shape) -> tuple[Array, Array]:
    """The flat offsets of a patch's samples, and orthonormal columns that span the Gaussians on them."""
    reach = round(_PATCH_REACH * _WIDTHS[scale])
    offsets = np.indices((2 * reach + 1,) * len(strides)).reshape(len(strides), -1).T - reach
    gaussians = np.exp(-0.5 * np.sum(offsets**2, axis=1, keepdims=True) / (_WIDTHS[scale] * np.array(_ATOMS)) ** 2)
    return offsets @ strides, np.linalg.qr(gaussians)[0]


@cache
def _rings(axes: int) -> Array:
    """Offsets along the axes and their diagonals, of shape (scales, rings, points, axes)."""
    directions = np.array([step for step in itertools.product((-1, 0, 1), repeat=axes) if any(step)])
    directions = directions / np.linalg.norm(directions, axis=1, keepdims=True)
    return np.asarray(np.rint(np.multiply.outer(np.outer(_WIDTHS, _RINGS), directions)), np.intp)
