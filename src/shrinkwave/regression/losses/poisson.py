"""Log-linear regression of counts."""

import math

import numpy as np
from numpy.typing import ArrayLike

from shrinkwave._native.compile import kernel
from shrinkwave._native.elementary import exp
from shrinkwave._types import Array
from shrinkwave.regression.losses.base import SATURATED, Loss

_LARGEST_LINK = 300.0  # a trial step may go beyond, and its loss need only be huge
_WIDEST_OFFSET = 100.0  # no two exposures differ by e¹⁰⁰, and exposures given without their logarithm often do


class Poisson(Loss):
    """`e^η − yη`. Counts are measured in multiples of their mean."""

    @classmethod
    def read(cls, y: ArrayLike, weights: Array) -> tuple[Array, None]:
        counts = super().read(y, weights)[0] * (weights > 0)
        if counts.min() < 0:
            raise ValueError(f'y holds {counts.min():g}, and counts cannot be negative. Use family="gaussian".')
        return counts, None

    def _prepare(self) -> None:
        self.unit = float(self.weights @ self.y) or 1.0
        self.base_link = np.where(self.weights > 0, self.base_link, 0.0) - math.log(self.unit)
        counts = self.y / self.unit
        self._pulls = self.weights * counts
        self._least = float(self._pulls @ (1.0 - np.log(np.where(counts > 0, counts, 1.0))))

    def obstacle(self) -> str:
        if not self._pulls.any():
            return "y holds no count above zero"
        if self.offset is not None:
            offset = self.offset[self.weights > 0]
            if (reach := np.ptp(offset) if self.centred else abs(offset).max()) > _WIDEST_OFFSET:
                return f"offset spans {reach:.4g}, and must be the logarithm of the exposure"
        return ""

    def strata(self) -> Array:
        return self.y > 0

    def intercepts(self) -> Array:
        top = self.base_link[self.weights > 0].max()
        return np.array([-top - math.log(self.curvature(self.base_link - top).sum())])

    def is_saturated(self, share: float, nonzeros: int) -> bool:
        # Large counts leave a small share to a true model too.
        return share < SATURATED and 2 * nonzeros > int(np.count_nonzero(self.weights))

    def evaluate(self, link: Array) -> tuple[float, Array]:
        residual = np.empty(link.shape)
        return _evaluate(link[0], self._pulls, self.weights, residual[0]) - self._least, residual

    def curvature(self, link: Array) -> Array:
        expected: Array = self.weights * np.exp(np.minimum(link, _LARGEST_LINK))
        return expected

    @staticmethod
    def mean(link: Array) -> Array:
        return np.exp(np.minimum(link, math.log(np.finfo(float).max) - 1))


@kernel
def _evaluate(link: Array, pulls: Array, weights: Array, residual: Array) -> float:
    total = 0.0
    for i in range(link.size):
        capped = min(link[i], _LARGEST_LINK)
        expected = weights[i] * exp(capped)
        total, residual[i] = total + expected - pulls[i] * capped, pulls[i] - expected
    return total
