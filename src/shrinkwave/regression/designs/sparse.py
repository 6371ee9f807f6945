"""A sparse design. Columns are scaled, and their means are carried beside them, so that no zero is filled in."""

from collections.abc import Iterator

import numpy as np

from shrinkwave._native import threads
from shrinkwave._native.compile import kernel, unsigned
from shrinkwave._types import Array
from shrinkwave.regression.designs.base import Design, Matrix, Packed, Shelf, reciprocal
from shrinkwave.regression.designs.moments import power_of_two, without_rounding

_CROWDED = 0.1  # the share of stored values from which BLAS multiplies columns faster, zeros and all
_PIECE = 1 << 19  # elements that are spread out for BLAS at once


class SparseDesign(Design):
    """The design of a SciPy CSC array."""

    def _standardise(self) -> None:
        columns = self.X.T.copy()
        columns.data[self.weights[columns.indices] == 0] = 0.0
        columns.eliminate_zeros()
        counts, values, weights = np.diff(columns.indptr), columns.data, self.weights[columns.indices]
        unit = power_of_two(_by_column(np.maximum, abs(values), columns))
        values /= np.repeat(unit, counts)
        # Only a column without zeros can lie far from 0, and moving it fills nothing in.
        origin = _by_column(np.add, weights * values, columns) * (counts == self.n) * self.centred
        values -= np.repeat(origin, counts)
        mean = _by_column(np.add, weights * values, columns) * self.centred
        deviation = np.sqrt(np.maximum(_by_column(np.add, weights * values**2, columns) - mean**2, 0.0))
        deviation = without_rounding(deviation, origin)
        values *= np.sqrt(weights) * np.repeat(reciprocal(deviation), counts)
        self.mean, self.scale = (mean + origin) * unit, deviation * unit
        self._columns, self._offsets = columns, mean * reciprocal(deviation)
        self._cancellation = float(np.square(self._offsets).max())

    def correlate(self, residuals: Array) -> Array:
        return np.ascontiguousarray((self._columns @ residuals.T).T)

    def predict(self, columns: Array, coefs: Array) -> Array:
        fitted: Array = coefs @ self._columns[columns] - np.outer(coefs @ self._offsets[columns], self.roots)
        return fitted

    def _gram_of(self, columns: Array) -> Array:
        return self.products(columns, columns)

    def products(self, left: Array, right: Array) -> Array:
        """`Z[:, left].T @ Z[:, right]`."""
        counts, crowd = np.diff(self._columns.indptr), _CROWDED * len(self.y)
        if counts[left].mean() * counts[right].mean() > crowd**2:
            height, products = max(256, _PIECE // len(right)), np.zeros((len(left), len(right)))
            for few, many in zip(self._pieces(left, height), self._pieces(right, height), strict=True):
                products += few @ many.T
        else:
            products = (self._columns[right] @ self._columns[left].T).toarray(order="F").T
        products -= np.outer(self._offsets[left], self._offsets[right])
        return products

    def pack(self, columns: Array) -> Packed:
        taken = self._columns[columns]
        return Packed(
            taken.data, taken.indices.astype(np.uint32), taken.indptr.astype(np.uintp), self._offsets[columns]
        )

    def shelf(self) -> Shelf:
        return _SparseShelf(self)

    def _pieces(self, columns: Array, height: int) -> Iterator[Array]:
        """These columns' stored values with their zeros, for `height` rows at a time."""
        stored = self._columns
        cursors, ends = stored.indptr[columns], stored.indptr[columns + 1]
        for start, stop in threads.spans(len(self.y), height):
            piece = np.full((len(columns), stop - start), 0.0)
            _spread(stored.data, stored.indices, cursors, ends, start, piece)
            yield piece


class _SparseShelf:
    def __init__(self, design: SparseDesign) -> None:
        self._design = design
        self._members = np.empty(0, np.intp)

    def put(self, slots: Array, members: Array) -> Array:
        self._members = members
        return self._design.products(members[slots], members)

    def combine(self, coefs: Array) -> Array:
        return self._design.predict(self._members, coefs)


@kernel
def _spread(values: Array, rows: Array, cursors: Array, ends: Array, start: int, piece: Array) -> None:
    """Write each column's values from its cursor on into its line of `piece`, which begins at the row `start`."""
    for j in range(len(piece)):
        at = cursors[j]
        while at < ends[j] and rows[at] - start < piece.shape[1]:
            piece[j, unsigned(rows[at] - start)] = values[at]
            at += 1
        cursors[j] = at


def _by_column(operation: np.ufunc, values: Array, columns: Matrix) -> Array:
    """Reduce each column's share of `values`. An empty column gives 0."""
    result, filled = np.zeros(columns.shape[0]), np.diff(columns.indptr) > 0
    result[filled] = operation.reduceat(values, columns.indptr[:-1][filled])
    return result
