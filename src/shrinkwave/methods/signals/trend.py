"""Trends that are longer than a tile.

Each tile leaves in its estimate the noise of its own slowest components. The record's means over short stretches are
a shorter signal, which is denoised first, and says what those components should be.
"""

import numpy as np

from shrinkwave._types import Array
from shrinkwave.methods.signals.block import Block, UnitNoise
from shrinkwave.methods.signals.smoothing import interpolate, smooth

_STRETCH = 32  # samples in a mean
_SLOW = 8  # in means: only what is slower than this is corrected, since the tiles place edges better


def means(rows: Array) -> Array:
    """The mean of each whole stretch, in double precision."""
    return np.asarray(np.einsum("...i,i", _stretches(rows), np.full(_STRETCH, 1 / _STRETCH)))


def noise_of_means(level: Array, noise: UnitNoise) -> tuple[Array, UnitNoise]:
    if level.shape[1] > 1:
        level = np.hypot.reduce(_stretches(level), axis=-1) / _STRETCH**0.5
    if noise.correlation is None:
        return level / _STRETCH**0.5, noise
    box = np.full(_STRETCH, 1 / _STRETCH)
    covariance = np.convolve(noise.correlation, np.convolve(box, box))
    covariance = covariance[len(covariance) // 2 % _STRETCH :: _STRETCH]
    variance = max(float(covariance.max()), 1e-10)
    return level * variance**0.5, UnitNoise(covariance / variance)


def correction(block: Block, estimate: Array, start: int, coarse: Array) -> Array:
    """What to add to the estimate of a block that begins at `start`. `coarse` was removed from the record's means."""
    first, skipped = -(-start // _STRETCH), -start % _STRETCH
    removed = means((block.data[0] - estimate)[:, skipped:])
    change = smooth(removed - block.in_own_units(coarse[:, first : first + removed.shape[1]]), 1, _SLOW // 2)
    padded = np.concatenate([change[:, :1], change, change[:, -1:]], axis=1, dtype=estimate.dtype)
    return interpolate(padded, _STRETCH)[:, _STRETCH - skipped :][:, : block.length]


def _stretches(rows: Array) -> Array:
    return rows[..., : rows.shape[-1] // _STRETCH * _STRETCH].reshape(*rows.shape[:-1], -1, _STRETCH)
