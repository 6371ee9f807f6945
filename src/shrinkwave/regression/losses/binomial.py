"""Logistic regression."""

import numpy as np
from numpy.typing import ArrayLike

from shrinkwave._types import Array
from shrinkwave.regression.losses.base import ClassLoss

_STRAIGHT = 500.0  # a margin beyond which the loss is a straight line, and short of which its exponential is finite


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
        self._signs = 1.0 - 2.0 * self.y
        self._pulls = -self._signs * self.weights

    def intercepts(self) -> Array:
        centre = 0.0 if self.offset is None else self.weights @ self.offset
        return np.diff(np.log(self._shares())) - centre

    def evaluate(self, link: Array) -> tuple[float, Array]:
        margins = self._signs * link  # in favour of the wrong class
        capped = np.minimum(margins, _STRAIGHT)
        odds = np.exp(capped)
        total = 1.0 + odds
        return float(np.vdot(self.weights, np.log(total) + (margins - capped))), self._pulls * odds / total

    def curvature(self, link: Array) -> Array:
        odds = np.exp(-abs(link))
        curvature: Array = self.weights * odds / np.square(1.0 + odds)
        return curvature

    @staticmethod
    def mean(link: Array) -> Array:
        chance: Array = np.exp(-np.logaddexp(0.0, -link))
        return chance
