"""Shrink the singular values of a group of patches, by a linear solve in place of a decomposition.

The group is a matrix Y with a patch in each row, X is the same group of the pilot, and S is what noise adds to a Gram
matrix. The noise in Y is taken to be `Y (XᵀX + S)⁻¹ S`, which mixes each patch's samples as NL-Bayes does (Lebrun,
Buades and Morel, 2013), or `S (XXᵀ + S)⁻¹ Y`, which mixes the patches as NL-Ridge does (Herbreteau and Kervrann, 2022).
Both are Wiener's gain in the principal axes of X.
"""

from typing import NamedTuple

import numpy as np

from shrinkwave._native.compile import jitable, kernel
from shrinkwave._native.matrices import Pointer, invert, multiply, padded, transpose
from shrinkwave._native.vectors import add_product, advance, lanes, pointer, read, sum_lanes, times, write, zeros
from shrinkwave._types import Array

MATRICES = 7
"""How many matrices the workspace holds."""

_ROUNDING = 32.0  # a Gram matrix's error, in units of its last place
_LEAST_LEAK = 0.01  # bounds the weight of an estimate that lets no noise through
_MOST_REMOVED = 1.2  # the mean share that a filter may remove: more means that the noise is overstated


class Patch(NamedTuple):
    """How a patch lies in the image, and in a padded row. A *run* is a stretch of it that one vector holds.

    Attributes
    ----------
    sources, targets
        Where each run starts in the image and in the row.
    windows
        A vector of weights for each run, with zeros past its end.
    inside
        A padded row with 1 at each sample.
    """

    samples: int
    sources: Array
    targets: Array
    windows: Array
    inside: Array


class Filter(NamedTuple):
    """The filter `removed · (G + ridge · S)⁻¹ S` that picks out the noise, where G is a Gram matrix."""

    removed: float
    ridge: float
    from_pilot: bool
    mix_patches: bool


@jitable
def _read_group(image: Pointer, starts: Pointer, count: int, patch: Patch, group: Pointer) -> None:
    """Read a group, less its mean. What a vector holds past the end of a run is overwritten by the next."""
    n, width, inside = lanes(image), padded(patch.samples), pointer(patch.inside)
    sources, targets = pointer(patch.sources), pointer(patch.targets)
    for k in range(count):
        source, row = advance(image, starts[k]), advance(group, k * width)
        for run in range(len(patch.sources)):
            write(row, targets[run], read(source, sources[run]))
    total = zeros(image)
    for column in range(0, width, n):
        sums = zeros(image)
        for k in range(count):
            sums = add_product(sums, 1.0, read(group, k * width + column))
        total = add_product(total, read(inside, column), sums)
    mean = sum_lanes(total) / (count * patch.samples)
    for column in range(0, width, n):
        kept = read(inside, column)
        for k in range(count):
            write(group, k * width + column, add_product(times(-mean, kept), kept, read(group, k * width + column)))


@jitable
def _solve_white(gram: Pointer, size: int, powers: Pointer, ridge: float, out: Pointer) -> None:
    """`(G + ridge · S)⁻¹ S`, where S has `powers` on its diagonal."""
    width = padded(size)
    for i in range(size):
        gram[i * width + i] += ridge * powers[i]
    invert(gram, size, out)
    for column in range(0, width, lanes(gram)):
        factors = read(powers, column)
        for i in range(size):
            write(out, i * width + column, times(factors, read(gram, i * width + column)))


@jitable
def _solve(gram: Pointer, size: int, covariance: Pointer, power: float, ridge: float, out: Pointer) -> None:
    """`(G + ridge · S)⁻¹ S`, where S is the covariance times `power`."""
    width = padded(size)
    for at in range(0, size * width, lanes(gram)):
        write(gram, at, add_product(times(1.0 / power, read(gram, at)), ridge, read(covariance, at)))
    invert(gram, size, out)
    multiply(gram, width, 1, covariance, width, out, size, size, width)


@jitable
def _leaks(solved: Pointer, size: int, removed: float, leaks: Pointer) -> float:
    """Find the share of the noise that each column of the filter lets through, and return the filter's factor."""
    width, trace = padded(size), 0.0
    for column in range(0, width, lanes(solved)):
        squares = zeros(solved)
        for i in range(size):
            entries = read(solved, i * width + column)
            squares = add_product(squares, entries, entries)
        write(leaks, column, squares)
    for j in range(size):
        trace += solved[j * width + j]
    factor = min(removed, _MOST_REMOVED * size / trace)
    for j in range(size):
        leaks[j] = _LEAST_LEAK + 1.0 - 2.0 * factor * solved[j * width + j] + factor * factor * leaks[j]
    return factor


@jitable
def _add_patch(noise: Pointer, factor: float, weight: float, patch: Patch, sums: Pointer, totals: Pointer) -> None:
    sources, targets, windows = pointer(patch.sources), pointer(patch.targets), pointer(patch.windows)
    for run in range(len(patch.sources)):
        at, weights = sources[run], times(weight, read(windows, run * lanes(noise)))
        write(sums, at, add_product(read(sums, at), weights, times(factor, read(noise, targets[run]))))
        write(totals, at, add_product(read(totals, at), 1.0, weights))


@kernel
def sum_noise_of_groups(
    noisy: Array,
    pilot: Array,
    variance: Array,
    groups: Array,
    patch: Patch,
    plan: Filter,
    covariance: Array,
    work: Array,
    sums: Array,
    totals: Array,
) -> None:
    """Add each patch's weighted noise to `sums`, and its weights to `totals`.

    `covariance` is that of unit noise between a patch's samples, in padded rows. It is empty for white noise.
    """
    data, model, gram, solved = pointer(work[0]), pointer(work[1]), pointer(work[2]), pointer(work[3])
    noise, powers, leaks = pointer(work[4]), pointer(work[5]), pointer(work[6])
    count, width, rounding = groups.shape[1], padded(patch.samples), _ROUNDING * np.finfo(work.dtype).eps
    height, size = (patch.samples, count) if plan.mix_patches else (count, patch.samples)
    side = padded(size)
    for index in range(len(groups)):
        starts, level = advance(pointer(groups), index * count), 0.0
        for k in range(count):
            powers[k] = height * variance[starts[k]]
            level += powers[k]
        level /= count
        for k in range(0 if plan.mix_patches else max(count, size)):
            powers[k] = level

        _read_group(pointer(noisy), starts, count, patch, data)
        columns = data
        if plan.from_pilot:
            _read_group(pointer(pilot), starts, count, patch, model)
            columns = model
        if plan.mix_patches:
            transpose(columns, count, patch.samples, noise)
            columns = noise
        multiply(columns, 1, side, columns, side, gram, size, height, side)
        for i in range(size):
            gram[i * side + i] *= 1.0 + rounding

        if len(covariance):
            _solve(gram, size, pointer(covariance), level, plan.ridge, solved)
        else:
            _solve_white(gram, size, powers, plan.ridge, solved)
        if plan.mix_patches:
            multiply(solved, 1, side, data, width, noise, count, size, width)
        else:
            multiply(data, width, 1, solved, side, noise, count, size, width)

        factor, leak = _leaks(solved, size, plan.removed, leaks), 0.0
        for j in range(size):
            leak += leaks[j]
        for k in range(count):
            weight, at = 1.0 / (powers[k] * (leaks[k] if plan.mix_patches else leak / size)), starts[k]
            row = advance(noise, k * width)
            _add_patch(row, factor, weight, patch, advance(pointer(sums), at), advance(pointer(totals), at))
