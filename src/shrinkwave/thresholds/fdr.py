"""Thresholding by the false discovery rate (Abramovich and Benjamini, 1996)."""

import math
from dataclasses import dataclass, field

import numpy as np

from shrinkwave._native import threads
from shrinkwave._native.compile import kernel
from shrinkwave._ranges import between
from shrinkwave._types import Array
from shrinkwave.rules import Rule
from shrinkwave.thresholds.bands import NoisyBands
from shrinkwave.thresholds.base import Choice, Selector
from shrinkwave.thresholds.bins import index_of

_CALL = 1 << 23  # coefficients in one call of the kernel


@dataclass(frozen=True)
class FDR(Selector):
    """Keep the k largest of n coefficients, for the largest k at which the k-th has a p-value of at most `qk/n`.

    On average, at most a share `q` of the survivors are then pure noise. The coefficients of all the bands are tested
    together, unless `per_band`.
    """

    q: float = 0.05
    per_band: bool = field(default=False, kw_only=True)

    def __post_init__(self) -> None:
        between("q", self.q, 0, 1)

    def select(self, bands: NoisyBands, rule: Rule) -> Choice:
        count = len(bands.sigma)
        groups = [slice(band, band + 1) for band in range(count)] if self.per_band else [slice(0, count)]
        return Choice(bands.sigma * np.array([self._multiples(bands, group) for group in groups]))

    def _multiples(self, bands: NoisyBands, group: slice) -> Array:
        """Each item's threshold in noise levels. Counting p-values by the first rank that admits them needs no sort."""
        sigma, items = bands.sigma[group], bands.sigma.shape[1]
        bounds = bands.bounds[group.start * items : group.stop * items + 1]
        n = math.ceil(bands.independent[group].sum())
        shares = (bands.independent / bands.sizes)[group].ravel()  # overlapping coefficients are one test between them
        admitted, least = np.zeros((items, n)), float(_level(np.array(self.q), bands.parts))
        for start, stop in threads.spans(bands.values.size, _CALL):
            _admit(bands.values, bounds, sigma, shares, least, self.q, bands.parts, admitted, start, stop)
        return _level(self.q * _discoveries(admitted) / n, bands.parts)

    def __str__(self) -> str:
        return f"threshold at a false discovery rate of {self.q:g}"


def _level(p: Array, parts: int) -> Array:
    """The magnitude that unit noise passes with probability p."""
    from scipy.special import ndtri

    return np.asarray(-ndtri(p / 2.0) if parts == 1 else np.sqrt(-2.0 * np.log(p)))


@kernel
def _admit(
    values: Array,
    bounds: Array,
    sigma: Array,
    shares: Array,
    least: float,
    q: float,
    parts: int,
    admitted: Array,
    start: int,
    stop: int,
) -> None:
    items, n = admitted.shape
    for segment in range(sigma.size):
        part = values[max(start, bounds[segment]) : min(stop, bounds[segment + 1])]
        scale, share, row = 1.0 / sigma.flat[segment], shares[segment // items], admitted[segment % items]
        for i in range(part.size):
            z = min(abs(part[i]) * scale, 30.0)
            if z > least:
                p = math.erfc(z / math.sqrt(2.0)) if parts == 1 else math.exp(-z * z / 2.0)
                row[index_of(p / q * n, n)] += share


@kernel
def _discoveries(admitted: Array) -> Array:
    """Each item's k, or 1 if there is none: nothing passes that threshold either."""
    found = np.ones(len(admitted))
    for item in range(len(admitted)):
        total = 0.0
        for rank in range(1, admitted.shape[1] + 1):
            total += admitted[item, rank - 1]
            if total >= rank:
                found[item] = rank
    return found
