"""Give faint peaks and stars back the size that shrinkage takes from them, in any number of dimensions.

Shrinkage finds a feature and also shortens it. So lone bumps are looked for in a scale space (Lindeberg, 1998), and
the residual around each is fitted by least squares, as the relaxed LASSO refits what it selected (Meinshausen, 2007).
That spends a few degrees of freedom on a bump, and leaves its height and its area nearly unbiased.

Places are indices into the flattened data, so that one array of them serves every number of axes.
"""

import itertools
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from shrinkwave._types import Array, Shape
from shrinkwave.noise.field import NoiseField

# A bump goes from being left alone to being refitted as its height passes so many standard errors, and so many times
# the roughness of its surroundings. An image has far more places than a signal for noise to pass by chance.
SIGNIFICANCE, IMAGE_SIGNIFICANCE, _RAMP = 4.2, 4.7, 0.6
LONELINESS = (6.0, 11.0)
_EVENNESS = 2.5  # the least height over the range of its rises along the nearest ring
_LEAST_CURVATURE = 0.7  # of what a barely significant bump has: less would only cost the time to look

# Lengths are in standard deviations of the smoothing at a bump's scale.
_WIDTHS = np.sqrt((4.0 ** np.arange(1, 6) - 1) / 6)  # those standard deviations, in samples
_IMAGE_SCALES = 3  # each costs a tenth of the fast method
_ATOMS = (0.45, 0.85, 1.5)  # the Gaussians that are fitted
_PATCH_REACH = 3.5
_RINGS = (3.5, 4.5, 6.0, 8.0, 10.5)  # where the surroundings are sampled: unevenly, or a wave could pass for flat
_MARGINS = (4 << np.arange(len(_WIDTHS))) - 1  # the samples at an edge where a scale's curvature is not known


class _Bumps(NamedTuple):
    """For each bump: its place, its scale, the smoothed data there, and the standard error of that."""

    places: Array
    scales: Array
    values: Array
    errors: Array


def refit_peaks(noisy: Array, estimate: Array, variance: Array, correlation: Array | None) -> Array:
    """A corrected estimate, of shape (rows, *space). The given one may be overwritten.

    The noise has this `correlation`, as in `NoiseField`, and a `variance` that broadcasts to the data.
    """
    shape, flat = noisy.shape, estimate.reshape(-1)
    variance = variance.ravel() if variance.size == 1 else np.broadcast_to(variance, shape).ravel()
    bumps = _find_bumps(noisy, flat, variance, correlation)
    heights, roughness = _stand_out(bumps, flat, shape)
    scores = heights / bumps.errors
    trust = _ramp(scores - _significance(len(shape) - 1), 0, _RAMP) * _ramp(heights / (roughness + 1e-30), *LONELINESS)
    if not trust.any():
        return estimate
    # One peak is found at several scales, and the one that matches it best claims its patch.
    best, groups = np.zeros(flat.size), []
    for scale in np.unique(bumps.scales[trust > 0]):
        (chosen,), (offsets, atoms) = np.nonzero((trust > 0) & (bumps.scales == scale)), _patch(scale, len(shape) - 1)
        groups.append((chosen, bumps.places[chosen, None] + offsets @ _strides(shape), atoms))
        np.maximum.at(best, groups[-1][1], scores[chosen, None])
    for chosen, patches, atoms in groups:
        share = trust[chosen] * (scores[chosen] >= best[bumps.places[chosen]])
        patches, share = patches[share > 0], share[share > 0, None]
        weighted = atoms if variance.size == 1 else atoms / variance[patches][:, None]
        residual = noisy.reshape(-1)[patches] - flat[patches]
        flat[patches] += share * (np.linalg.solve(weighted @ atoms.T, weighted @ residual[..., None])[..., 0] @ atoms)
    return flat.reshape(shape)


def _find_bumps(noisy: Array, estimate: Array, variance: Array, correlation: Array | None) -> _Bumps:
    """The places where the data curves most, and stands evenly clear of the estimate nearby."""
    shape, strides, axes = noisy.shape, _strides(noisy.shape), noisy.ndim - 1
    lengths, significance = np.array(shape[1:])[:, None], _significance(axes)
    count = min(len(_WIDTHS) if axes == 1 else _IMAGE_SCALES, int(np.searchsorted(2 * _MARGINS, min(shape[1:]))))
    smoothed = _scale_space(noisy.reshape(-1), strides, count + 1)
    variances = _height_variances(correlation, axes, count).astype(noisy.dtype)[:, None]
    variances = variances * (variance if variance.size == 1 else _scale_space(variance, strides, count))
    curvature = smoothed[:-1] - smoothed[1:]
    curvature *= curvature
    # From one scale to the next, a bump that matches the first falls to 0.63 of its height for each axis.
    least = _LEAST_CURVATURE * significance * (1 - 0.63**axes)
    peaks, curvature = (curvature > least**2 * variances).ravel(), curvature.ravel()
    for stride in strides:
        rising = curvature[stride:] > curvature[:-stride]
        peaks[stride:] &= rising
        peaks[:-stride] &= ~rising
    found = np.flatnonzero(peaks)
    scales, places = np.divmod(found, noisy.size)
    values, errors = smoothed.take(found), np.sqrt(variances.take(scales if variance.size == 1 else found))
    # A quick look at one ring spares most edges and textures the full one.
    near = _rings(axes)[0].T[1 :: len(_RINGS)] @ strides
    around = estimate.take(places + near.take(scales, axis=1), mode="clip")
    rises = values - (around + around[::-1])[: len(around) // 2] / 2
    mean = rises.sum(axis=0) / len(rises)
    (clear,) = np.nonzero(np.abs(mean) > np.maximum((significance - 1) * errors, _EVENNESS * np.ptp(rises, axis=0)))
    centres, margins = places[clear] // strides[:, None] % lengths, _MARGINS[scales[clear]]
    kept = clear[((centres >= margins) & (centres + margins < lengths)).all(axis=0)]
    return _Bumps(places[kept], scales[kept], values[kept], errors[kept])


def _stand_out(bumps: _Bumps, estimate: Array, shape: Shape) -> tuple[Array, Array]:
    """Each bump's height over the plane through the estimate around it, and how far that estimate is from a plane."""
    offsets, slopes = _rings(len(shape) - 1)
    places, slopes = bumps.places[:, None], slopes[bumps.scales]
    for length, stride, along in zip(shape[1:], _strides(shape), offsets, strict=True):
        centres = bumps.places[:, None] // stride % length
        places = places + stride * np.minimum(np.maximum(along[bumps.scales], -centres), length - 1 - centres)
    around = estimate[places] - bumps.values[:, None]
    mean = around.mean(axis=1)
    misfit = around - mean[:, None] - np.vecmat(np.matvec(slopes, around), slopes)
    return np.abs(mean), np.sqrt(np.vecdot(misfit, misfit) / misfit.shape[1])


def _scale_space(flat: Array, strides: Array, count: int) -> Array:
    """The data after 1 to `count` filters (¼, ½, ¼) along each axis, at spacings that double. The margins are wrong."""
    smoothed = np.zeros((count, flat.size), flat.dtype)
    for scale, row in enumerate(smoothed):
        for stride in strides.tolist() * 2:
            flat = flat[stride << scale :] + flat[: -(stride << scale)]
        start = (len(row) - len(flat)) // 2
        flat = np.multiply(flat, 0.25 ** len(strides), out=row[start : start + len(flat)])
    return smoothed


def _height_variances(correlation: Array | None, axes: int, count: int) -> Array:
    """The variance of unit noise at each scale of the scale space."""
    if correlation is None:
        return np.array([np.vdot(_triangle(scale), _triangle(scale)) ** axes for scale in range(count)])
    noise = NoiseField(np.ones((1,) * (2 + axes)), correlation)
    return np.array([noise.atom_variance([_triangle(scale)] * axes).item() for scale in range(count)])


def _significance(axes: int) -> float:
    return SIGNIFICANCE if axes == 1 else IMAGE_SIGNIFICANCE


def _ramp(values: Array, low: float, high: float) -> Array:
    return np.minimum(np.maximum((values - low) / (high - low), 0), 1)


@lru_cache
def _strides(shape: Shape) -> Array:
    """The step in the flattened data along each space axis."""
    return np.cumprod((1, *shape[:1:-1]))[::-1]


@cache
def _triangle(scale: int) -> Array:
    """The smoothing at a scale, as one row of taps."""
    return np.bartlett((4 << scale) + 1)[None] / (2 << scale)


@cache
def _patch(scale: int, axes: int) -> tuple[Array, Array]:
    """The offsets of a patch's samples, and the atoms on them."""
    reach = round(_PATCH_REACH * _WIDTHS[scale])
    offsets = np.indices((2 * reach + 1,) * axes).reshape(axes, -1).T - reach
    return offsets, np.exp(-0.5 * np.sum(offsets**2, axis=1) / (_WIDTHS[scale] * np.array(_ATOMS)[:, None]) ** 2)


@cache
def _rings(axes: int) -> tuple[Array, Array]:
    """Offsets along the axes and their diagonals, of shape (axes, scales, points), and each scale's unit slopes."""
    directions = np.array([step for step in itertools.product((-1, 0, 1), repeat=axes) if any(step)])
    directions = directions / np.linalg.norm(directions, axis=1, keepdims=True)
    offsets = np.rint(np.multiply.outer(directions.T, np.outer(_RINGS, _WIDTHS))).reshape(axes, -1, len(_WIDTHS))
    slopes = offsets / np.linalg.norm(offsets, axis=1, keepdims=True)
    return offsets.swapaxes(1, 2).astype(np.intp), slopes.transpose(2, 0, 1)
