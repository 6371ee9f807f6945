"""Logistic regression."""

import numpy as np
from numpy.typing import ArrayLike

from shrinkwave._native.compile import kernel
from shrinkwave._native.elementary import exp, log
from shrinkwave._types import Array
from shrinkwave.regression.losses.base import ClassLoss


class Binomial(ClassLoss):
    """`log(1 + e^η) − yη`, where y is 1 for the second of the two sorted classes."""

    scorings = ("deviance", "auc", "error")

    @classmethod
    def read(cls, y: ArrayLike, weights: Array) -> tuple[Array, Array]:
        codes, classes = super().read(y, weights)
        if len(classes) > 2:
            raise ValueError(f'y holds {len(classes)} values, and a binomial y has two. Use family="multinomial".')
        return codes, classes

    def _prepare(self) -> None:
        self._signs = 2.0 * self.y - 1.0

    def intercepts(self) -> Array:
        centre = 0.0 if self.offset is None else self.weights @ self.offset
        return np.diff(np.log(self._shares())) - centre

    def evaluate(self, link: Array) -> tuple[float, Array]:
        residual = np.empty(link.shape)
        return _evaluate(link[0], self._signs, self.weights, residual[0]), residual

    def curvature(self, link: Array) -> Array:
        odds = np.exp(-abs(link))
        curvature: Array = self.weights * odds / np.square(1.0 + odds)
        return curvature

    @staticmethod
    def mean(link: Array) -> Array:
        chance: Array = np.exp(-np.logaddexp(0.0, -link))
        return chance


@kernel
def _evaluate(link: Array, signs: Array, weights: Array, residual: Array) -> float:
    total = 0.0
    for i in range(link.size):
        margin, odds = signs[i] * link[i], exp(-abs(link[i]))
        total += weights[i] * (log(1.0 + odds) + max(-margin, 0.0))
        residual[i] = weights[i] * signs[i] * (odds if margin > 0.0 else 1.0) / (1.0 + odds)
    return total
