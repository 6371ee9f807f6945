"""What the solvers ask of a loss."""

from abc import ABC, abstractmethod
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from shrinkwave._types import Array
from shrinkwave.regression.checks import checked_labels, checked_vector
from shrinkwave.regression.designs.scatter import scatter

SATURATED = 1e-3
"""The share of the null deviance below which a model only reproduces its data, as in glmnet."""


class Loss(ABC):
    """Half the mean deviance, as a function of the `link`: the linear predictors, of shape (predictors, rows).

    The weights must sum to 1. The solvers see coefficients in multiples of `scale` and the loss in multiples of
    `unit · scale²`, so that its curvature is near 1 whatever the units of y.
    """

    has_intercept: ClassVar = True
    """Whether each predictor has an intercept that must be solved for."""
    scorings: ClassVar[tuple[str, ...]] = ("deviance",)
    predictors, scale, unit, origin = 1, 1.0, 1.0, 0.0

    def __init__(self, y: Array, weights: Array, offset: Array | None, centred: bool, classes: Array | None) -> None:
        self.y, self.offset, self.centred, self.classes = y, offset, centred, classes
        self.weights = weights
        self.base_link = np.zeros(1) if offset is None else offset
        self._prepare()

    @classmethod
    def read(cls, y: ArrayLike, weights: Array) -> tuple[Array, Array | None]:
        """A caller's y as numbers, and its classes if it has any."""
        return checked_vector(y, "y", len(weights)), None

    def reweighted(self, weights: Array, rows: Array | slice = slice(None)) -> Self:
        """The loss of these rows under other weights."""
        offset = None if self.offset is None else self.offset[..., rows]
        return type(self)(self.y[rows], weights[rows] / weights[rows].sum(), offset, self.centred, self.classes)

    def obstacle(self) -> str:
        """Why no finite model fits the rows that have weight, if there is a reason."""
        return ""

    def strata(self) -> Array | None:
        """The kinds of rows of which every fold should have its share."""
        return None

    def intercepts(self) -> Array:
        """Those of the model without columns, or a start near them."""
        return np.zeros(self.predictors)

    def is_saturated(self, share: float, nonzeros: int) -> bool:
        """Whether a model that leaves this share of the null deviance ends the path."""
        return share < SATURATED

    def hessian(self, link: Array, columns: Array, parts: list[slice], damping: float) -> Array:
        """The second derivatives by the coefficients of `columns`, of which `parts[k]` belong to predictor k."""
        hessian = np.zeros((len(columns), len(columns)))
        for part, curvature in zip(parts, self.curvature(link), strict=True):
            hessian[part, part] = scatter(columns[part].T, np.sqrt(curvature + damping * self.weights))
        return hessian

    def scored_rows(self, test: Array) -> Array:
        """The rows whose predictions `held_out` needs."""
        return test

    def held_out(self, links: Array, test: Array, train: Self) -> Array:
        """The mean deviance of the rows `test` for each of `links`, in the user's units and without the offset."""
        loss = self.reweighted(self.weights, test)
        links = np.ascontiguousarray(links + loss.base_link)
        return np.array([2 * loss.unit * loss.evaluate(link)[0] for link in links])

    @abstractmethod
    def _prepare(self) -> None:
        """Work out what every evaluation shares."""

    @abstractmethod
    def evaluate(self, link: Array) -> tuple[float, Array]:
        """The loss, and the residual: minus its derivative by the link."""

    @abstractmethod
    def curvature(self, link: Array) -> Array:
        """A diagonal that bounds the second derivative by each predictor, with the others held."""

    @staticmethod
    @abstractmethod
    def mean(link: Array) -> Array:
        """The prediction on the scale of y. Classes lie along the last axis."""


class ClassLoss(Loss):
    """A loss whose y holds the number of each row's class."""

    classes: Array

    @classmethod
    def read(cls, y: ArrayLike, weights: Array) -> tuple[Array, Array]:
        labels = checked_labels(y, len(weights))
        classes = np.unique(labels[weights > 0])
        if len(classes) < 2:
            raise ValueError(f"y holds only one class, {classes.tolist()[0]!r}. A classifier needs at least two.")
        return np.minimum(np.searchsorted(classes, labels), len(classes) - 1), classes

    def obstacle(self) -> str:
        absent = self.classes[self._shares() == 0].tolist()
        return f"y has no row of the class {absent[0]!r}" if absent else ""

    def strata(self) -> Array:
        return self.y

    def _shares(self) -> Array:
        return np.bincount(self.y, self.weights, len(self.classes))
