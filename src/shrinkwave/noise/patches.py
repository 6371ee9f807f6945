"""Cosine coefficients of an image's patches, and the level of white noise where they hold least texture.

Patches are chosen by their low frequencies and measured in their high ones (Ponomarenko and others, 2007). White noise
is independent in the two, so the choice does not bias the measure. Principal components that stand above the noise are
texture, and are left out (Chen, Zhu and Heng, 2015).
"""

import math
from functools import cache, reduce

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from shrinkwave._types import Array, Shape
from shrinkwave.transforms.sliding_blocks import cosine_atoms, fit_block

_MOST_PATCHES = 4096  # trades time for precision, which is about 0.5% at this count
_FEWEST_PATCHES = 100  # fewer would follow the quietest corner more closely, with more scatter
_LOW_SHARE = 0.55  # of the frequencies, which choose the patches; the others measure the noise
_QUIET = 1.1  # the most power at low frequencies, over the noise's, of a patch without texture
_MOST_TIES = 0.6  # a patch with a larger share of equal neighbours is flat, and says nothing of the noise
_MOST_LOST = 0.05  # a patch with a larger share of clipped or flat samples has lost too much of its noise


def cut_patches(images: Array, block: Shape, most: int) -> Array:
    """Up to `most` patches without NaN, spread evenly, as (patches, images, *block). Complex parts count as two."""
    windows = np.moveaxis(sliding_window_view(images, block, tuple(range(1, images.ndim))), 0, len(block))
    places = windows.shape[: len(block)]
    counts = [min(n, math.ceil(2 * (n - 1) / side) + 1) for n, side in zip(places, block, strict=True)]
    while math.prod(counts) > most:
        counts[counts.index(max(counts))] = int(0.9 * max(counts))
    starts = [np.arange(count) * (n - 1) // max(count - 1, 1) for n, count in zip(places, counts, strict=True)]
    patches: Array = windows[np.ix_(*starts)].reshape(-1, len(images), *block)
    if np.isnan(patches).any():
        whole = ~np.isnan(images).any(axis=0)
        for axis, side in enumerate(block):
            whole = reduce(np.logical_and, np.moveaxis(sliding_window_view(whole, side, axis), -1, 0))
        found = np.flatnonzero(whole)
        patches = windows[np.unravel_index(found[:: len(found) // len(patches) + 1], places)]
    return np.concatenate([patches.real, patches.imag]) if np.iscomplexobj(patches) else patches


def unclipped(patches: Array) -> Array:
    """Which patches vary and, if that leaves enough, have few samples at either end of the range."""
    rows = patches.reshape(len(patches), math.prod(patches.shape[1:]))
    varied: Array = (rows != rows[:, :1]).any(axis=1)
    if not varied.any():
        return varied
    return _if_enough(((rows == rows.min()) | (rows == rows.max())).sum(axis=1) <= _MOST_LOST * rows.shape[1], varied)


def coefficients(patches: Array, block: Shape) -> tuple[Array, float]:
    """The cosine coefficients of patches that end in `block`, without the constant one, and their unit."""
    rows = patches.reshape(-1, math.prod(block)).astype(float)
    rows -= rows[:, :1]
    unit = float(np.abs(rows).max())
    return ((rows / unit) @ _atoms(block).T).reshape(*patches.shape[: -len(block)], -1), unit


def low_and_high(block: Shape) -> list[Array]:
    """The indices of the coefficients that choose patches, and of those that measure the noise."""
    frequency = reduce(np.add.outer, [np.arange(side) / side for side in block]).ravel()[1:]
    return np.split(np.argsort(frequency, kind="stable"), [int(_LOW_SHARE * len(frequency))])


def white_level(image: Array) -> float:
    """The standard deviation of white noise, or of each part of complex noise. It is 0 for clean, flat shapes."""
    if image.size < 2:
        return 0.0
    for samples in (64, 16, 4, 2):  # smaller patches tell texture from noise less well, but fit between gaps
        block = fit_block(image.shape, samples)
        patches = cut_patches(image[None], block, _MOST_PATCHES)[:, 0]
        if len(patches) >= _FEWEST_PATCHES or np.isnan(image).mean() * samples < 1:
            break
    if not len(patches) or not (noisy := _noisy(patches)).any():
        return 0.0
    rows, unit = coefficients(patches[noisy], block)
    low, high = (rows[:, part] for part in low_and_high(block))
    texture = np.einsum("ij,ij->i", low, low) / max(low.shape[1], 1)
    order = np.argsort(texture)
    texture, high = texture[order], high[order]
    count, fewest = len(high), min(_FEWEST_PATCHES, (len(high) + 1) // 2)
    for _ in range(4):
        variance = _floor(high[:count])
        count = max(fewest, int(np.searchsorted(texture, _QUIET * variance)))
    return unit * math.sqrt(variance)


def _noisy(patches: Array) -> Array:
    """Which patches are not flat and, if that leaves enough, not even partly flat or clipped."""
    rows = patches.reshape(len(patches), -1)
    ties = (rows[:, 1:] == rows[:, :-1]).mean(axis=1)
    extreme = (rows == rows.min(axis=1, keepdims=True)) | (rows == rows.max(axis=1, keepdims=True))
    rough: Array = (ties <= _MOST_TIES) & ~(extreme.all(axis=1) & (rows.shape[1] > 2))
    if not rough.any():
        return rough
    return _if_enough(unclipped(patches) & (ties <= 2 * np.median(ties[rough]) + _MOST_LOST), rough)


def _if_enough(preferred: Array, usable: Array) -> Array:
    both: Array = preferred & usable
    return both if both.sum() >= min(_FEWEST_PATCHES, (usable.sum() + 1) // 2) else usable


def _floor(rows: Array) -> float:
    """The mean of the principal variances that lie under the Marchenko–Pastur edge of that mean."""
    variances = np.maximum(np.linalg.eigvalsh(rows.T @ rows / len(rows)), 0.0)
    means = np.cumsum(variances) / np.arange(1, len(variances) + 1)
    edge = (1.0 + math.sqrt(2.0 * rows.shape[1] / len(rows))) ** 2  # overlapping patches count for half
    return float(means[variances <= edge * means][-1])


@cache
def _atoms(block: Shape) -> Array:
    atoms: Array = reduce(np.kron, [cosine_atoms(side) for side in block])[1:]
    return atoms
