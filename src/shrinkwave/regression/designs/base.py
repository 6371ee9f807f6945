"""What the solvers ask of a design."""

import math
from abc import ABC, abstractmethod
from copy import copy
from typing import Any, NamedTuple, Protocol, Self, TypeAlias

import numpy as np

from shrinkwave._native import threads
from shrinkwave._types import Array
from shrinkwave.regression.designs.moments import condition

Matrix: TypeAlias = Any
"""A two-dimensional array of doubles, or a SciPy CSC array of them."""

_ALWAYS_WHOLE = 256  # columns: so few that their Gram matrix costs less than choosing among them
_WHOLE_IF_TALL = 1024  # columns: up to here it is small, and beyond it must be small beside X
_NEVER_WHOLE = 4096  # columns: beyond this, products of columns that never enter are too much to waste
_SMALL_SHELF = 1024  # columns whose Gram matrix is small whatever the size of X
_MARGIN = 5.0  # over the rounding at which a solver stops, for a gradient that is found another way


class Packed(NamedTuple):
    """Columns laid end to end. Column j is its stored values less `offsets[j]` times the rows' root weights.

    A column with as many values as there are rows has no use for `rows`.
    """

    values: Array
    rows: Array
    starts: Array
    offsets: Array


class Shelf(Protocol):
    """Numbered slots that hold standardised columns."""

    def put(self, slots: Array, members: Array) -> Array:
        """Fill `slots` with the columns `members[slots]`, and return their products with all of `members`."""

    def combine(self, coefs: Array) -> Array:
        """The fitted values of each row of `coefs`, which has a column for each slot."""


class Design(ABC):
    """The standardised columns `Z = √weights · (X − mean)/scale`, and the `response` that y gives in the same way.

    The weights sum to 1, so each has length 1, or is 0 if it was constant. A row of weight 0 is as good as absent.
    """

    mean: Array
    scale: Array
    correlations: Array
    _cancellation: float
    """How many times over the columns' means magnify the rounding of a product."""
    _whole: Array | None = None

    def __init__(self, X: Matrix, y: Array, weights: Array, centred: bool) -> None:
        self.X, self.y, self.centred = X, y, centred
        self.n, self.p = int(np.count_nonzero(weights)), int(X.shape[1])
        self.weights = weights / weights.sum()
        self.roots = np.sqrt(self.weights)
        target = condition(y[:, None], self.weights, centred)
        mean, scale = target.user_moments()
        self.y_mean, self.y_scale = float(mean[0]), float(scale[0]) or 1.0
        self.response = self.level(self.roots * (target.values[:, 0] - target.mean) * reciprocal(target.deviation))
        self._standardise()
        self.correlations = self.correlate(self.response[None])[0]

    @property
    def is_narrow(self) -> bool:
        """Whether to work from the whole Gram matrix."""
        return self.p <= max(_ALWAYS_WHOLE, min(self.n, _WHOLE_IF_TALL), min(_NEVER_WHOLE, math.sqrt(self.X.size / 2)))

    @property
    def rounding(self) -> float:
        """The error of a gradient, for the response and for each unit of the coefficients' magnitudes."""
        return 2e-15 + 1e-16 * self._cancellation

    def doubt(self, coefs: Array) -> float:
        """The size below which a gradient at these coefficients may be nothing but rounding."""
        return _MARGIN * self.rounding * (1 + float(abs(coefs).sum()))

    @property
    def shelf_limit(self) -> int:
        """The most columns for which a Gram matrix is worth its memory."""
        # Far more columns than rows are active only under a ridge term, and that makes plain descent quick.
        return max(_SMALL_SHELF, min(4 * self.n, int(0.75 * math.sqrt(self.X.size))))

    def gram(self, columns: Array | None = None) -> Array:
        """`Z.T @ Z` for these columns, or for all. It must not be written to."""
        if columns is not None:
            return self.gram()[np.ix_(columns, columns)] if self.is_narrow else self._gram_of(columns)
        if self._whole is None:
            self._whole = self._whole_gram()
        return self._whole

    def distinct_rows(self) -> int:
        """The number of different observations, which is the same whether a row is repeated or weighted."""
        present = self.weights > 0
        if np.diff(np.sort(self.y[present] / 2)).all():
            return self.n
        mix = np.random.default_rng(0).standard_normal(self.p) / np.sqrt(self.p)
        marks = (self.response + self.predict(np.arange(self.p), mix[None])[0])[present] / self.roots[present]
        return 1 + int(np.count_nonzero(np.diff(np.sort(marks)) > 1e-11))

    def level(self, residuals: Array) -> Array:
        """These rows without the part that an intercept explains. `correlate` would magnify even its rounding."""
        levelled: Array = residuals - (self.centred * (residuals @ self.roots))[..., None] * self.roots
        return levelled

    def gradient(self, coefs: Array) -> Array:
        """The columns' products with the residual of these coefficients."""
        used = np.flatnonzero(coefs)
        if not used.size:
            return self.correlations
        return self.correlate(self.level(self.response - self.predict(used, coefs[None, used]))).ravel()

    def losses(self, columns: Array, coefs: Array) -> Array:
        """The squared length of the residual for each row of `coefs`."""
        spans = threads.spans(len(coefs), max(self.p // 4, 8))
        residuals = (self.response - self.predict(columns, coefs[slice(*span)]) for span in spans)
        return np.concatenate([np.einsum("ij,ij->i", rows, rows) for rows in residuals])

    def in_user_units(self, columns: Array, coefs: Array) -> tuple[Array, Array]:
        """The coefficients and the intercepts, for X and y, of each row of `coefs`."""
        with np.errstate(over="ignore", invalid="ignore"):
            slopes = coefs * (self.y_scale / self.scale[columns]) + 0.0  # which turns −0 into 0
            intercepts = self.y_mean - slopes @ self.mean[columns]
        if not np.isfinite(intercepts).all():
            raise ValueError("The coefficients are too large for double precision. Change the units of X or y.")
        return slopes, intercepts

    def with_response(self, response: Array) -> Self:
        """The same columns with another response, in the units of this one."""
        other = copy(self)
        other.response, other.correlations = response, self.correlate(response[None])[0]
        return other

    def reweighted(self, weights: Array) -> Self:
        """The same data under other weights, such as a fold's."""
        return type(self)(self.X, self.y, weights, self.centred)

    def _whole_gram(self) -> Array:
        return self._gram_of(np.arange(self.p))

    @abstractmethod
    def _standardise(self) -> None:
        """Set `mean`, `scale` and `_cancellation`."""

    @abstractmethod
    def correlate(self, residuals: Array) -> Array:
        """`residuals @ Z`, for rows that are level."""

    @abstractmethod
    def predict(self, columns: Array, coefs: Array) -> Array:
        """`coefs @ Z[:, columns].T`."""

    @abstractmethod
    def _gram_of(self, columns: Array) -> Array:
        """`Z[:, columns].T @ Z[:, columns]`."""

    @abstractmethod
    def pack(self, columns: Array) -> Packed:
        """These columns, for coordinate descent."""

    @abstractmethod
    def shelf(self) -> Shelf:
        """An empty shelf for this design's columns."""


def reciprocal(values: Array) -> Array:
    """`1/values`, and 0 where they are 0."""
    result: Array = np.divide(1.0, values, out=np.zeros(values.shape), where=values != 0)
    return result
