"""Softmax regression, with a linear predictor for every class."""

import numpy as np
from numpy.typing import ArrayLike

from shrinkwave._native import threads
from shrinkwave._types import Array
from shrinkwave.regression.designs.scatter import scatter
from shrinkwave.regression.losses.base import ClassLoss

_MOST_CLASSES = 1000
_PIECE = 1 << 18  # elements that are weighted at once for a Hessian


class Multinomial(ClassLoss):
    """`log Σₖ e^ηₖ − η_y`."""

    scorings = ("deviance", "error")

    @classmethod
    def read(cls, y: ArrayLike, weights: Array) -> tuple[Array, Array]:
        codes, classes = super().read(y, weights)
        if len(classes) > _MOST_CLASSES:
            raise ValueError(f"y holds {len(classes)} classes, and the limit is {_MOST_CLASSES}. Merge the rare ones.")
        if classes.dtype.kind == "f" and len(classes) > 2 and (classes % 1).any():
            raise ValueError('y is continuous, and holds no classes. Use family="gaussian", or give it as text.')
        return codes, classes

    def _prepare(self) -> None:
        self.predictors = len(self.classes)
        self._pulls = self.weights * (self.y == np.arange(self.predictors)[:, None])

    def intercepts(self) -> Array:
        centres = 0.0 if self.offset is None else self.offset @ self.weights
        intercepts: Array = np.log(self._shares()) - centres
        return intercepts

    def evaluate(self, link: Array) -> tuple[float, Array]:
        lowered = link - link.max(axis=0)
        odds = np.exp(lowered)
        totals = odds.sum(axis=0)
        value = self.weights @ np.log(totals) - np.vdot(self._pulls, lowered)
        return float(value), self._pulls - odds * (self.weights / totals)

    def curvature(self, link: Array) -> Array:
        chances = self.mean(link.T).T
        curvature: Array = self.weights * chances * (1.0 - chances)
        return curvature

    def hessian(self, link: Array, columns: Array, parts: list[slice], damping: float) -> Array:
        hessian, chances = super().hessian(link, columns, parts, damping), self.mean(link.T).T
        owners = np.repeat(np.arange(self.predictors), [part.stop - part.start for part in parts])
        for span in threads.spans(len(self.y), max(512, _PIECE // (len(columns) + 1))):
            rows = slice(*span)
            piece = chances[owners, rows]
            piece *= columns[:, rows]
            hessian -= scatter(piece.T, np.sqrt(self.weights[rows])) * (owners[:, None] != owners)
        return hessian

    @staticmethod
    def mean(link: Array) -> Array:
        odds = np.exp(link - link.max(axis=-1, keepdims=True))
        chances: Array = odds / odds.sum(axis=-1, keepdims=True)
        return chances
