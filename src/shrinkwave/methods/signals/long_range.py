"""Trends that are longer than a block.

Each block leaves in its estimate the noise of its own slowest components. The record's means over short stretches are
a shorter signal, which is denoised in turn, and says what those components should be.
"""

import numpy as np

from shrinkwave._native import threads
from shrinkwave._types import Array
from shrinkwave.noise.field import NoiseField

_STRETCH = 32  # samples in a mean
_SLOW = 8  # in means: only what is slower than this is corrected, since the blocks place edges better
_CHUNK = 1 << 17  # samples that are corrected at once, which bounds the memory


def means(rows: Array) -> Array:
    """The mean of each whole stretch, in double precision."""
    return np.asarray(np.einsum("...i,i", _stretches(rows), np.full(_STRETCH, 1 / _STRETCH)))


def noise_of_means(noise: NoiseField) -> NoiseField:
    level = np.hypot.reduce(_stretches(noise.level), axis=-1) / _STRETCH**0.5 if noise.varies else noise.level
    if noise.correlation is None:
        return NoiseField(level / _STRETCH**0.5)
    box = np.full(_STRETCH, 1 / _STRETCH)
    covariance = np.convolve(noise.correlation, np.convolve(box, box))
    covariance = covariance[len(covariance) // 2 % _STRETCH :: _STRETCH]
    variance = max(float(covariance.max()), 1e-10)
    return NoiseField(level * variance**0.5, covariance / variance)


def correct(removed: Array, coarse: Array) -> None:
    """Give `removed`, in place, the slow part of `coarse`: what was removed from the means."""
    change = coarse - means(removed)
    centres = (np.arange(change.shape[-1]) + 0.5) * _STRETCH - 0.5
    triangle = np.bartlett(2 * _SLOW + 1)[1:-1] / _SLOW
    for row, each in zip(removed[:, 0], change[:, 0], strict=True):
        slow = np.convolve(np.pad(each, _SLOW - 1, "symmetric"), triangle, "valid")
        for start, stop in threads.spans(len(row), _CHUNK):
            near = slice(max(0, start // _STRETCH - 1), stop // _STRETCH + 2)
            row[start:stop] += np.interp(np.arange(start, stop), centres[near], slow[near])


def _stretches(rows: Array) -> Array:
    return rows[..., : rows.shape[-1] // _STRETCH * _STRETCH].reshape(*rows.shape[:-1], -1, _STRETCH)
