"""What the solvers ask of a design."""

import math
from abc import ABC, abstractmethod
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from shrinkwave._types import Array

Matrix: TypeAlias = Any
"""A two-dimensional array of doubles, or a SciPy CSC array of them."""

_ALWAYS_WHOLE = 256  # columns: so few that their Gram matrix costs less than choosing among them
_WHOLE_IF_TALL = 1024  # columns: up to here it is small, and beyond it must be small beside X
_NEVER_WHOLE = 4096  # columns: beyond this, products of columns that never enter are too much to waste
_SMALL_GRAM = 1024  # columns whose Gram matrix is small whatever the size of X
_SMALL_COPY = 1 << 22  # elements that are few whatever the size of X
_CHEAP = 1 << 24  # multiplications that take no longer than choosing a working set
_LONG_RUN = 4  # residuals: fewer are quicker to multiply than to bound
_QUICK_CHECK = 1 << 21  # multiplications that take no longer than bounding them
_MOSTLY_UNSURE = 0.25  # the share of the columns from which a product with all is quicker than copying them out
_MARGIN = 5.0  # over the rounding at which a solver stops, for a gradient that is found another way


class Packed(NamedTuple):
    """Columns laid end to end. Column j is its stored values less `offsets[j]` times the rows' root weights.

    A column with as many values as there are rows has no use for `rows`.
    """

    values: Array
    rows: Array
    starts: Array
    offsets: Array


class ColumnCache:
    """Numbered slots that hold a design's standardised columns."""

    def __init__(self, design: "Design") -> None:
        self._design, self._members = design, np.empty(0, np.intp)

    def put(self, slots: Array, members: Array) -> Array:
        """Fill `slots` with the columns `members[slots]`, and return their products with all of `members`."""
        self._members = members
        return self._design.products(members[slots], members)

    def combine(self, coefs: Array) -> Array:
        """The fitted values of each row of `coefs`, which has a column for each slot."""
        return self._design.predict(self._members, coefs)


class Design(ABC):
    """The standardised columns `Z = √weights · (X − mean)/scale`.

    The weights must sum to 1, so each has length 1, or is 0 if it was constant. A row of weight 0 is as good as absent.
    """

    mean: Array
    scale: Array
    _cancellation: float
    """How many times over the columns' means magnify the rounding of a product."""
    _whole: Array | None = None

    def __init__(self, X: Matrix, weights: Array, centred: bool) -> None:
        self.X, self.centred = X, centred
        self.rows, self.n, self.p = len(weights), int(np.count_nonzero(weights)), int(X.shape[1])
        self.weights = weights
        self.roots = np.sqrt(self.weights)
        self._standardise()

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
    def gram_limit(self) -> int:
        """The most columns for which a Gram matrix is worth its memory."""
        # Far more columns than rows are active only under a ridge term, and that makes plain descent quick.
        return max(_SMALL_GRAM, min(4 * self.n, int(0.75 * math.sqrt(self.X.size))))

    @property
    def dense_limit(self) -> int:
        """The most columns for which a dense copy is worth its memory too."""
        size = self.X.size
        room = max(size, _SMALL_COPY) if isinstance(self.X, np.ndarray) else max(size, _SMALL_COPY // 2) // 8
        return min(self.gram_limit, int(room // self.rows) + 1)

    @property
    def has_gram(self) -> bool:
        """Whether the whole Gram matrix is known, or costs next to nothing."""
        return self._whole is not None or (self.is_narrow and self.rows * self.p**2 < _CHEAP)

    def gram(self, columns: Array | None = None) -> Array:
        """`Z.T @ Z` for these columns, or for all. It must not be written to."""
        if columns is not None:
            return self.gram()[np.ix_(columns, columns)] if self.is_narrow else self.products(columns, columns)
        if self._whole is None:
            self._whole = self._whole_gram()
        return self._whole

    def level(self, residuals: Array) -> Array:
        """These rows without the part that an intercept explains. `correlate` would magnify even its rounding."""
        levelled: Array = (self.centred * -(residuals @ self.roots))[..., None] * self.roots
        levelled += residuals
        return levelled

    def correlate_above(self, residuals: Array, floors: Array) -> Array:
        """`correlate` for residuals of shape (steps, predictors, rows) along a path, exact where it may reach `floors`.

        The first, middle and last steps nearly span the rest, and what they miss of a residual bounds the error of
        its products, since no column is longer than 1.
        """
        steps, rows = len(residuals), residuals.reshape(-1, self.rows)
        if steps < _LONG_RUN or self.X.size * steps < _QUICK_CHECK:
            return self.correlate(self.level(rows))
        runs, anchors = residuals.swapaxes(0, 1), [0, steps // 2, -1]
        mix, errors = _interpolation(runs @ runs.mT, anchors)
        known = self.correlate(self.level(runs[:, anchors].reshape(-1, self.rows))).reshape(len(runs), -1, self.p)
        products = (mix @ known).swapaxes(0, 1).reshape(-1, self.p)
        ceilings = abs(products)
        ceilings += errors.T.reshape(-1, 1)
        unsure = np.flatnonzero((ceilings > floors).any(axis=0))
        if len(unsure) > _MOSTLY_UNSURE * self.p:
            return self.correlate(self.level(rows))
        if len(unsure):
            products[:, unsure] = self._correlate_with(unsure, self.level(rows))
        return products

    def reweighted(self, weights: Array) -> Self:
        """The same data under other weights, such as a fold's."""
        return type(self)(self.X, weights / weights.sum(), self.centred)

    def cache(self) -> ColumnCache:
        """An empty cache for this design's columns."""
        return ColumnCache(self)

    def _whole_gram(self) -> Array:
        return self.products(np.arange(self.p), np.arange(self.p))

    @abstractmethod
    def _standardise(self) -> None:
        """Set `mean`, `scale` and `_cancellation`."""

    @abstractmethod
    def correlate(self, residuals: Array) -> Array:
        """`residuals @ Z`, for rows that are level."""

    @abstractmethod
    def _correlate_with(self, columns: Array, residuals: Array) -> Array:
        """`correlate` for these columns alone."""

    @abstractmethod
    def predict(self, columns: Array, coefs: Array) -> Array:
        """`coefs @ Z[:, columns].T`."""

    @abstractmethod
    def products(self, left: Array, right: Array) -> Array:
        """`Z[:, left].T @ Z[:, right]`."""

    @abstractmethod
    def group_grams(self, groups: Array) -> Array:
        """The Gram matrix of the columns in each row of `groups`."""

    @abstractmethod
    def take(self, columns: Array, weighted: bool = True) -> Array:
        """`Z[:, columns].T`, dense. Without its weights, a row of weight 0 holds zeros."""

    @abstractmethod
    def pack(self, columns: Array) -> Packed:
        """These columns, for coordinate descent."""


def _interpolation(overlaps: Array, anchors: list[int]) -> tuple[Array, Array]:
    """From vectors' products: the mix of the anchors that is nearest to each, and a bound on how far off it is."""
    rounding = 1e-13 * overlaps.max() + 1e-300
    mix = np.linalg.solve(overlaps[:, anchors][..., anchors] + rounding * np.eye(len(anchors)), overlaps[:, anchors]).mT
    identity = np.eye(overlaps.shape[-1])
    missed = identity - mix @ identity[anchors]
    return mix, np.sqrt(abs(np.vecdot(missed @ overlaps, missed)) + rounding * np.vecdot(missed, missed))


def reciprocal(values: Array) -> Array:
    """`1/values`, and 0 where they are 0."""
    result: Array = np.divide(1.0, values, out=np.zeros(values.shape), where=values != 0)
    return result
