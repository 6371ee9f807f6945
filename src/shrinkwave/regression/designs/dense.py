"""A dense design. X is read where it lies, and standardised a piece at a time."""

from typing import Any, Self

import numpy as np

from shrinkwave._arrays import read_only
from shrinkwave._native import threads
from shrinkwave._native.compile import inlined, kernel
from shrinkwave._types import Array
from shrinkwave.regression.designs.base import ColumnCache, Design, Packed, reciprocal
from shrinkwave.regression.designs.moments import condition
from shrinkwave.regression.designs.scatter import scatter

_PIECE = 1 << 19  # elements standardised at once: more suits BLAS, and fewer suit the cache
_TASK = 1 << 20  # elements of one thread's share of a product
_SMALL = 1 << 17  # elements that are not worth compiling a kernel for
_FEW_ROWS = 4  # that are quicker to multiply by a matrix one at a time
_MANY_COLUMNS = 0.1  # the share from which a product with all of X is quicker than copying them out
_LEAST_SPREAD = 0.03  # a fold's share of a column's deviation, below which subtraction loses too many digits


class DenseDesign(Design):
    """The design of a NumPy array."""

    def _standardise(self) -> None:
        columns = condition(self.X, self.weights, self.centred)
        self.mean, self.scale = columns.user_moments()
        self._values, self._centre, self._gain = columns.values, columns.mean, reciprocal(columns.deviation)
        self._cancellation = float(abs(self._centre * self._gain).max())

    def correlate(self, residuals: Array) -> Array:
        weighted, products = np.multiply(residuals, self.roots, order="C"), np.empty((len(residuals), self.p))
        by_kernel = self._values.flags.f_contiguous and len(residuals) > 1 and self.X.size > _SMALL

        def multiply(span: tuple[int, int]) -> None:
            part = slice(*span)
            if by_kernel:
                _fill_products(weighted, read_only(self._values.T), *span, products)
            else:
                products[:, part] = _times(weighted, self._values[:, part])
            products[:, part] *= self._gain[part]

        threads.run(
            multiply, threads.spans(self.p, max(128, _TASK // (self.rows * (1 + (len(residuals) > _FEW_ROWS)))))
        )
        return products

    def _correlate_with(self, columns: Array, residuals: Array) -> Array:
        return _products(residuals, self.take(columns))

    def predict(self, columns: Array, coefs: Array) -> Array:
        if len(coefs) <= _FEW_ROWS and len(columns) > self.p * _MANY_COLUMNS:
            slopes = np.zeros((len(coefs), self.p))
            slopes[:, columns] = coefs * self._gain[columns]
            whole: Array = (_times(slopes, self._values.T) - (slopes @ self._centre)[:, None]) * self.roots
            return whole
        fitted = np.zeros((len(coefs), self.rows))
        for start, stop in threads.spans(len(columns), max(16, _PIECE // self.rows)):
            fitted += coefs[:, start:stop] @ self.take(columns[start:stop])
        return fitted

    def _whole_gram(self) -> Array:
        return self._scatter(self._values, self.roots)

    def products(self, left: Array, right: Array) -> Array:
        taken = self.take(left)
        return _products(taken, taken if right is left else self.take(right))

    def group_grams(self, groups: Array) -> Array:
        parts = (groups[slice(*span)] for span in threads.spans(len(groups), _PIECE // (groups[0].size * self.rows)))
        taken = (self.take(part.ravel()).reshape(*part.shape, -1) for part in parts)
        return np.concatenate([columns @ columns.mT for columns in taken])

    def pack(self, columns: Array) -> Packed:
        starts = np.arange(len(columns) + 1, dtype=np.uintp) * self.rows
        return Packed(self.take(columns).ravel(), np.empty(0, np.uint32), starts, np.zeros(len(columns)))

    def cache(self) -> ColumnCache:
        return _DenseCache(self)

    def take(self, columns: Array, weighted: bool = True) -> Array:
        taken: Array = np.ascontiguousarray(self._values.T[columns])
        taken -= self._centre[columns, None]
        if weighted or self.n < self.rows:
            taken *= self.roots if weighted else self.roots > 0
        taken *= self._gain[columns, None]
        return taken

    def reweighted(self, weights: Array) -> Self:
        fold = super().reweighted(weights)
        if self._whole is not None:
            fold._whole = self._gram_by_subtraction(fold, self.weights - weights)
        return fold

    def _gram_by_subtraction(self, fold: Self, removed: Array) -> Array | None:
        """A fold's Gram matrix from the rows that it lacks, where that is both quicker and accurate."""
        rows, spread = np.flatnonzero(removed), fold.scale / np.where(self.scale > 0, self.scale, 1.0)
        in_place = self._values is self.X and fold._values is self.X
        if not in_place or len(rows) > fold.n or removed.min() < 0 or removed.sum() > 0.75:
            return None
        if ((fold.scale > 0) & (spread < _LEAST_SPREAD)).any():
            return None
        moments = (self.gram() - self._scatter(self.X[rows], np.sqrt(removed[rows]))) / (1 - removed.sum())
        shift, gain = (fold.mean - self.mean) * self._gain, reciprocal(spread)
        gram: Array = (moments - np.outer(shift, shift)) * np.outer(gain, gain)
        return gram

    def _scatter(self, values: Array, roots: Array) -> Array:
        total = scatter(values, roots, self._centre)
        total *= self._gain
        total *= self._gain[:, None]
        return total


class _DenseCache(ColumnCache):
    """It keeps a copy of each column, since taking one from X costs more than using it."""

    def __init__(self, design: DenseDesign) -> None:
        super().__init__(design)
        self._columns = np.empty((0, design.rows))

    def put(self, slots: Array, members: Array) -> Array:
        if len(members) > len(self._columns):
            self._columns.resize((len(members), self._columns.shape[1]), refcheck=False)
        self._columns[slots] = taken = self._design.take(members[slots])
        return _products(taken, self._columns)

    def combine(self, coefs: Array) -> Array:
        return _times(coefs, self._columns)


def _times(rows: Array, matrix: Array) -> Array:
    """`rows @ matrix`. BLAS repacks the matrix for a product with several rows, which a few do not repay."""
    product: Array = (rows[:, None] @ matrix)[:, 0] if len(rows) <= _FEW_ROWS else rows @ matrix
    return product


def _products(left: Array, right: Array) -> Array:
    """`left @ right.T`, shared among threads."""
    spans = threads.spans(len(right), max(128, 32 * _TASK // max(1, left.size)))
    return np.hstack(threads.run(lambda span: left @ right[slice(*span)].T, spans))


@inlined
def _plus(sums: Any, factor: float, three: Any) -> tuple[float, float, float]:
    return sums[0] + factor * three[0], sums[1] + factor * three[1], sums[2] + factor * three[2]


@kernel
def _fill_products(left: Array, right: Array, start: int, stop: int, out: Array) -> None:
    """`left @ right.T` from row `start` to `stop` of `right`, three by four at a time, without BLAS's repacking."""
    for j in range(start, stop, 4):
        p, q, r, s = j, min(j + 1, stop - 1), min(j + 2, stop - 1), min(j + 3, stop - 1)
        w, x, y, z = right[p], right[q], right[r], right[s]
        for k in range(0, len(left), 3):
            rows = k, min(k + 1, len(left) - 1), min(k + 2, len(left) - 1)
            first, second, third = left[rows[0]], left[rows[1]], left[rows[2]]
            a = b = c = d = (0.0, 0.0, 0.0)
            for i in range(w.size):
                three = first[i], second[i], third[i]
                a, b, c, d = _plus(a, w[i], three), _plus(b, x[i], three), _plus(c, y[i], three), _plus(d, z[i], three)
            for place, row in enumerate(rows):
                out[row, p], out[row, q], out[row, r], out[row, s] = a[place], b[place], c[place], d[place]
