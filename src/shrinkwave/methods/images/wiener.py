"""Wiener shrinkage of a group of patches, in the group's own principal axes.

The group is a matrix Y with a patch in each row, X is the same group of the pilot, and S is what noise adds to a Gram
matrix. The noise in Y is taken to be `Y (XᵀX + S)⁻¹ S`, which mixes each patch's samples as NL-Bayes does, or
`S (XXᵀ + S)⁻¹ Y`, which mixes the patches as NL-Ridge does (Herbreteau and Kervrann, 2022).
"""

from typing import NamedTuple

import numpy as np

from shrinkwave._native.compile import jitable, kernel
from shrinkwave._native.matrices import Pointer, invert, multiply, padded, transpose
from shrinkwave._native.vectors import add_product, add_squared_gap, advance, lanes, load, pointer, store, zeros
from shrinkwave._types import Array

MATRICES = 7
"""How many matrices the workspace holds."""

_ROUNDING = 32.0  # a Gram matrix's error, in units of its last place
_LEAST_LEAK = 0.01  # bounds the weight of an estimate that lets no noise through
_STEADYING = 0.25  # at 0 the filter from the data minimises SURE, and blows up where a direction holds little noise
_MOST_REMOVED = 1.2  # the mean share that the filter from the data may remove: more means that the noise is overstated


class Filter(NamedTuple):
    """What the groups of one pass share.

    Attributes
    ----------
    runs
        A row for each stretch of a patch that one vector holds: its offsets in the image and the patch, and its length.
    windows
        The weight of each sample of a group, in padded rows.
    covariance
        Of unit noise between a patch's samples, in padded rows. Empty for white noise.
    """

    samples: int
    runs: Array
    windows: Array
    covariance: Array
    mix_patches: bool
    from_data: bool


@jitable
def _read(image: Pointer, patches: Array, plan: Filter, group: Pointer, spare: Pointer) -> None:
    """Read a group, less its mean."""
    n, width, runs = lanes(image), padded(plan.samples), plan.runs
    total = zeros(image)
    for run in range(len(runs)):
        source, target, length = advance(image, runs[run, 0]), advance(group, runs[run, 1]), runs[run, 2]
        for k in range(len(patches)):
            vector = load(source, patches[k], length)
            store(target, k * width, length, vector)
            total = add_product(total, 1.0, vector)
    store(spare, 0, n, total)
    mean = 0.0
    for lane in range(n):
        mean += spare[lane] / (len(patches) * plan.samples)
    for lane in range(n):
        spare[lane] = mean
    for column in range(0, width, n):
        means = load(spare, 0, plan.samples - column)
        for at in range(column, len(patches) * width, width):
            store(group, at, n, add_product(load(group, at, plan.samples - column), -1.0, means))


@jitable
def _add(group: Pointer, factors: Pointer, patches: Array, plan: Filter, image: Pointer) -> None:
    """Add each patch of a group to the image, times its factor and the window."""
    width, runs, windows = padded(plan.samples), plan.runs, pointer(plan.windows)
    for at in range(len(patches) * width):
        group[at] *= windows[at]
    for k in range(len(patches)):
        for run in range(len(runs)):
            at, length = patches[k] + runs[run, 0], runs[run, 2]
            addend = load(group, k * width + runs[run, 1], length)
            store(image, at, length, add_product(load(image, at, length), factors[k], addend))


@jitable
def _resolve(gram: Pointer, size: int, powers: Pointer, plan: Filter, rounding: float, spare: Pointer) -> None:
    """Turn a Gram matrix G into `(G + aS)⁻¹ C`, where S is the covariance C of unit noise times `powers`."""
    n, width, share = lanes(gram), padded(size), _STEADYING if plan.from_data else 1.0
    covariance, white = pointer(plan.covariance), len(plan.covariance) == 0
    for i in range(size):
        gram[i * width + i] += rounding * gram[i * width + i] + (share * powers[i] if white else 0.0)
    if not white:
        for at in range(0, size * width, n):
            store(gram, at, n, add_product(load(gram, at, n), share * powers[0], load(covariance, at, n)))
    invert(gram, size, spare)
    if not white:
        multiply(gram, (width, 1), covariance, spare, size, size, width)
        for at in range(0, size * width, n):
            store(gram, at, n, load(spare, at, n))


@jitable
def _weigh(inverse: Pointer, size: int, count: int, plan: Filter, powers: Pointer, weights: Pointer) -> None:
    """Weigh each patch by the reciprocal of the noise that gets through, and turn `powers` into factors for `_add`."""
    n, width = lanes(inverse), padded(size)
    for column in range(0, width, n):
        squares = zeros(inverse)
        for at in range(column, size * width, width):
            squares = add_squared_gap(squares, 0.0, load(inverse, at, n))
        store(weights, column, n, squares)
    boost = 1.0
    if plan.from_data:
        removed = 0.0
        for j in range(size):
            removed += powers[j] * inverse[j * width + j] / size
        boost = min(1.0 + _STEADYING, _MOST_REMOVED / removed)
    mean = 0.0
    for j in range(size):
        power = boost * powers[j]
        weights[j] = _LEAST_LEAK + 1.0 - 2.0 * power * inverse[j * width + j] + power * power * weights[j]
        mean += weights[j] / size
    for k in range(count):
        weight = 1.0 / (weights[k] if plan.mix_patches else mean)
        weights[k], powers[k] = weight / powers[k], weight * boost


@kernel
def add_noise_of_groups(
    noisy: Array, pilot: Array, variance: Array, groups: Array, plan: Filter, work: Array, sums: Array, totals: Array
) -> None:
    """Add each patch's weighted noise to `sums`, and its weight to `totals` at its first sample."""
    data, model, gram, noise = pointer(work[0]), pointer(work[1]), pointer(work[2]), pointer(work[3])
    spare, powers, weights = pointer(work[4]), pointer(work[5]), pointer(work[6])
    count, width, rounding = groups.shape[1], padded(plan.samples), _ROUNDING * np.finfo(work.dtype).eps
    height, size = (plan.samples, count) if plan.mix_patches else (count, plan.samples)
    for index in range(len(groups)):
        patches = groups[index]
        mean = 0.0
        for k in range(count):
            mean += variance[patches[k]] / count
        for k in range(max(count, size)):
            powers[k] = height * (variance[patches[k]] if plan.mix_patches else mean)
        _read(pointer(noisy), patches, plan, data, spare)
        columns = data
        if not plan.from_data:
            _read(pointer(pilot), patches, plan, model, spare)
            columns = model
        if plan.mix_patches:
            transpose(columns, count, plan.samples, noise)
            columns = noise
        multiply(columns, (1, padded(size)), columns, gram, size, height, padded(size))
        _resolve(gram, size, powers, plan, rounding, spare)
        left, right = (gram, data) if plan.mix_patches else (data, gram)
        multiply(left, (padded(size), 1), right, noise, count, size, width)
        _weigh(gram, size, count, plan, powers, weights)
        _add(noise, powers, patches, plan, pointer(sums))
        for k in range(count):
            totals[patches[k]] += weights[k]
