"""Shrinkage across stretches that look alike: heartbeats, spikes, the periods of a voice."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from shrinkwave._native.compile import kernel
from shrinkwave._types import Array
from shrinkwave.methods.signals.matching import find_matches
from shrinkwave.methods.signals.shares import noise_shares
from shrinkwave.methods.signals.smoothing import smooth
from shrinkwave.methods.signals.trial import Trial
from shrinkwave.noise.field import NoiseField
from shrinkwave.transforms import Cosine

_PATCH = 64  # samples: longer patches match more surely, and fewer of them are alike
_MEMBERS = 8  # patches in a group: more average better, and are less alike
_REACH = 2048  # how far to look each way, which is most of the cost
_CAUTION = 1.2  # how much the first estimate's energy is discounted, since it holds some of the same noise
_COMMON_THRESHOLD = 1.5  # for the mean of a group, which shows detail that the first estimate could not
_COMMON_OWN = 0.2  # the share of a coefficient's own energy there, against its neighbours'


class Repeats:
    """Wiener shrinkage in the cosine transform of groups of similar patches, guided by the first estimate."""

    name = "repeats"

    def fits(self, length: int) -> bool:
        return length >= 3 * _PATCH

    def refined(self, trial: Trial, removed: Array) -> Array:
        pilot = trial.data - removed
        trend = smooth(pilot.copy(), 1, _PATCH)
        pilot -= trend
        starts = find_matches(pilot[0], _PATCH, min(_MEMBERS, trial.length // _PATCH), _REACH)
        along, across = (_cosines(size).astype(pilot.dtype) for size in (_PATCH, starts.shape[-1]))
        coefficients, guide = (_times(across @ _gather(data, starts), along.T) for data in (trial.data - trend, pilot))
        shares = _shares(coefficients, guide, _variances(trial.noise, along, starts))
        coefficients *= shares
        # A group that keeps less of the noise counts for more.
        weights = 1 / (1 + ((1 - shares[0]) ** 2).sum(axis=(-2, -1)))
        taper = np.sin(np.pi * (np.arange(_PATCH, dtype=pilot.dtype) + 0.5) / _PATCH)
        total = np.zeros((3, *pilot.shape[1:]), pilot.dtype)
        _add_patches(across.T @ _times(coefficients, along), starts, weights, taper, total)
        averaged: Array = total[:2] / total[2]
        return averaged


def _gather(data: Array, starts: Array) -> Array:
    """Shape (2, rows, groups, members, patch)."""
    patches: Array = sliding_window_view(data, _PATCH, axis=-1)[:, np.arange(len(starts))[:, None, None], starts]
    return np.ascontiguousarray(patches)


def _variances(noise: NoiseField, atoms: Array, starts: Array) -> Array:
    variances = noise.atom_variance([atoms]).astype(atoms.dtype)
    if noise.varies:
        local = smooth(noise.level[:, 0] ** 2, 1, _PATCH // 4)
        local = np.take_along_axis(local[:, None], starts + _PATCH // 2, axis=-1)
        variances = variances * local.mean(axis=-1)[..., None, None]
    return variances


def _shares(coefficients: Array, guide: Array, variances: Array) -> Array:
    """The share of each coefficient that is noise."""
    shares: Array = _CAUTION * variances / (_CAUTION * variances + guide**2)
    energy = coefficients[..., :1, :] ** 2 / variances
    energy = _COMMON_OWN * energy + (1 - _COMMON_OWN) * smooth(energy.copy(), 1, 2)
    shares[..., :1, :] = np.minimum(shares[..., :1, :], noise_shares(energy, np.array(_COMMON_THRESHOLD)))
    return shares


@cache
def _cosines(size: int) -> Array:
    return Cosine().analyse(np.eye(size)).reshape(size, size).T.copy()


def _times(array: Array, matrix: Array) -> Array:
    """`array @ matrix` as one large product."""
    product: Array = array.reshape(-1, len(matrix)) @ matrix
    return product.reshape(array.shape)


@kernel
def _add_patches(patches: Array, starts: Array, weights: Array, taper: Array, total: Array) -> None:
    """Add the weighted patches of both copies to `total[:2]`, and their weights to `total[2]`."""
    for row in range(starts.shape[0]):
        for group in range(starts.shape[1]):
            for member in range(starts.shape[2]):
                start, weight = starts[row, group, member], weights[row, group]
                for copy in range(2):
                    out, patch = total[copy, row, start:], patches[copy, row, group, member]
                    for i in range(len(taper)):
                        out[i] += weight * taper[i] * patch[i]
                out = total[2, row, start:]
                for i in range(len(taper)):
                    out[i] += weight * taper[i]
