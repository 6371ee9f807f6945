"""Squared error."""

from typing import Self

import numpy as np

from shrinkwave._types import Array
from shrinkwave.regression.designs.base import reciprocal
from shrinkwave.regression.designs.moments import condition
from shrinkwave.regression.losses.base import Loss


class Gaussian(Loss):
    """`(y − η)²/2`. It is fitted to `target`, which is y less its offset, standardised, and so needs no intercept."""

    has_intercept = False

    def _prepare(self) -> None:
        self._net, self.base_link = self.y if self.offset is None else self.y - self.offset, np.zeros(1)
        column = condition(self._net[:, None], self.weights, self.centred)
        mean, scale = column.user_moments()
        self.origin, self.scale = float(mean[0]), float(scale[0]) or 1.0
        self.target = column.values[:, 0] - column.mean
        self.target[self.weights == 0] = 0.0
        self.target *= reciprocal(column.deviation)

    def evaluate(self, link: Array) -> tuple[float, Array]:
        misses = self.target - link
        residual = self.weights * misses
        return 0.5 * float(np.vdot(residual, misses)), residual

    def curvature(self, link: Array) -> Array:
        curvature: Array = self.weights[None]
        return curvature

    def is_saturated(self, share: float, nonzeros: int) -> bool:
        return False

    def held_out(self, links: Array, test: Array, train: Self) -> Array:
        """In variances of y, since its squared units may overflow."""
        weights = self.weights[test]
        errors: Array = np.square((links[:, 0] - self._net[test]) / self.scale) @ weights / weights.sum()
        return errors

    @staticmethod
    def mean(link: Array) -> Array:
        return link
