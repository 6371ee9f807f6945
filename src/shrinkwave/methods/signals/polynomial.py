"""The frame for a constant, a line or a slow curve, which every local frame follows with too much freedom."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from shrinkwave._types import Array
from shrinkwave.methods.signals.block import Block, UnitNoise
from shrinkwave.shrinkers import Shrinker

_MOST_TERMS = 32
_CERTAIN = 1e4  # energy beyond this is no further evidence, and would round away the rest


@dataclass(frozen=True)
class Polynomials:
    """An orthogonal polynomial series, cut off at some degree and averaged over that degree by its evidence.

    Each term is charged the squared threshold, as under the hard rule. A higher `temperature` averages more widely.
    """

    temperature: float

    name = "polynomial"

    def fits(self, length: int) -> bool:
        return True

    def shrink(self, data: Block, shrinker: Shrinker, pilot: Array) -> Array:
        """See `Frame.shrink`."""
        basis = _polynomials(data.length, data.data.dtype)
        variances = 1.0 if data.noise.correlation is None else _variances(data.noise, data.length)
        if data.varies:
            variances = variances * (data.variance @ basis.T**2)
        coefficients = data.data @ basis.T
        evidence = np.cumsum(np.minimum(coefficients**2 / variances, _CERTAIN) - shrinker.threshold**2, axis=-1)
        odds = np.exp((evidence - evidence.max(axis=-1, keepdims=True)) / self.temperature)
        coefficients *= np.cumsum(odds[..., ::-1], axis=-1)[..., ::-1] / odds.sum(axis=-1, keepdims=True)
        estimate: Array = coefficients @ basis
        return estimate


@lru_cache(8)
def _variances(noise: UnitNoise, length: int) -> Array:
    return noise.atom_variance([_polynomials(length, np.dtype(np.float32))])


@lru_cache(8)
def _polynomials(length: int, dtype: np.dtype[np.floating]) -> Array:
    """Gram's orthonormal polynomials on a grid, as rows, by their three-term recurrence."""
    grid, rows = np.linspace(-1, 1, length), np.empty((min(_MOST_TERMS, (length + 3) // 4), length), dtype)
    before, current, norm = np.zeros(length), np.full(length, length**-0.5), 0.0
    for row in rows:
        row[:] = current
        before, current = current, grid * current - norm * before
        norm = float(np.linalg.norm(current))
        current /= norm
    return rows
