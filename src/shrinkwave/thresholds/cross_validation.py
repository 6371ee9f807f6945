"""Two-fold cross-validation (Nason, 1996).

The even samples are denoised and compared with the odd ones, interpolated, and the other way round. The comparison is
made between coefficients, so that every candidate threshold is scored from one pass, with no inverse transform.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from shrinkwave._native.compile import kernel
from shrinkwave._types import Array
from shrinkwave.rules import Rule
from shrinkwave.rules.elementwise import rephase
from shrinkwave.thresholds.bands import NoisyBands
from shrinkwave.thresholds.base import Choice, Selector
from shrinkwave.thresholds.bins import bin_edges, bin_of
from shrinkwave.thresholds.levels import Universal
from shrinkwave.transforms import Identity, Orthogonal, Transform
from shrinkwave.transforms.coefficients import split_bands

_BINS, _TOP = 770, 2.0**20  # the last bin starts at this many noise levels
_EDGES = bin_edges(_BINS)
_LARGEST = 1e100  # noise levels: keeps the sums finite
_LEAST_SAMPLES = 4


@dataclass(frozen=True)
class CrossValidation(Selector):
    """One threshold for all the bands, at which each half of the samples best predicts the other half.

    The halves alternate along the longest axis. The noise must be independent from one sample to the next.
    """

    def select(self, bands: NoisyBands, rule: Rule) -> Choice:
        basis, space = bands.basis, bands.rows.shape[1:]
        if isinstance(basis, Identity | Orthogonal):
            raise ValueError(f'threshold="cv" needs a wavelet, cosine or Fourier basis, not {basis}. Use "sure".')
        if max(space) < _LEAST_SAMPLES:
            return Universal().select(bands, rule)
        unit = (bands.sigma / [[band.gain] for band in bands.layout]).max(axis=0)
        sums = np.zeros((2, len(unit), _BINS))
        for half, target in _folds(bands.rows):
            _compare(basis, half, target, unit, sums)
        thresholds, offsets = _offsets(rule, Universal().magnitude(bands.samples // 2, bands.parts))
        used = sums[0].any(axis=0)
        scores = sums[0][:, used] @ offsets[used] ** 2 - 2.0 * sums[1][:, used] @ offsets[used]
        best = thresholds[::-1][scores[:, ::-1].argmin(axis=1)]  # of equals, the highest
        # Half the samples call for a lower threshold, in the ratio of the two universal ones.
        return Choice(bands.sigma * best / math.sqrt(1.0 - math.log(2.0) / math.log(bands.samples)))

    def __str__(self) -> str:
        return "cross-validated threshold"


def _folds(rows: Array) -> list[tuple[Array, Array]]:
    """Each half of the samples, and the other half interpolated to its places."""
    axis = 1 + int(np.argmax(rows.shape[1:]))
    lines = np.moveaxis(rows, axis, 0)
    even, odd = (lines[first : len(lines) // 2 * 2 : 2] for first in (0, 1))
    at_even, at_odd = odd * 0.5, even * 0.5
    at_even[1:] += at_even[:-1].copy(order="K")
    at_odd[:-1] += at_odd[1:].copy(order="K")
    at_even[0], at_odd[-1] = odd[0], even[-1]
    halves = [np.ascontiguousarray(np.moveaxis(half, 0, axis)) for half in (even, at_even, odd, at_odd)]
    return [(halves[0], halves[1]), (halves[2], halves[3])]


def _compare(basis: Transform, half: Array, target: Array, unit: Array, sums: Array) -> None:
    """Add to `sums`, for each item and bin, the number of coefficients and how far they overshoot their targets."""
    layout = basis.layout(half.shape[1:])
    for band, ours, theirs in zip(
        layout, *(split_bands(basis.analyse(x), layout) for x in (half, target)), strict=True
    ):
        if not band.is_approximation:
            ours, theirs = ours.reshape(len(half), -1), theirs.reshape(len(half), -1)
            _tally(ours, theirs, int(basis.starts_with_mean), unit * band.gain, 1.0 / band.redundancy, sums)


@lru_cache(64)
def _offsets(rule: Rule, highest: float) -> tuple[Array, Array]:
    """The candidates up to `highest`, and what each takes off a magnitude in each bin."""
    thresholds, centres = _EDGES[highest >= _EDGES], (_EDGES[1:] + _EDGES[:-1])[:, None] / 2.0
    return thresholds, centres - rule(centres, thresholds)


@kernel
def _tally(ours: Array, theirs: Array, first: int, sigma: Array, weight: float, sums: Array) -> None:
    for item in range(len(ours)):
        scale = 1.0 / sigma[item]
        for i in range(first, ours.shape[1]):
            magnitude = abs(ours[item, i])
            if magnitude > 0:
                gap = ((ours[item, i] - theirs[item, i]) * rephase(ours[item, i], 1.0).conjugate()).real * scale
                index = bin_of(min(magnitude * scale, _TOP), _BINS)
                sums[0, item, index] += weight
                sums[1, item, index] += weight * min(max(gap, -_LARGEST), _LARGEST)
