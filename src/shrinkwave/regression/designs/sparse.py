"""A sparse design. Columns are scaled, and their means are carried beside them, so that no zero is filled in."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import sparse

from shrinkwave._arrays import read_only
from shrinkwave._native import threads
from shrinkwave._native.compile import kernel, unsigned
from shrinkwave._types import Array
from shrinkwave.regression.designs.base import ColumnCache, Design, Packed, reciprocal
from shrinkwave.regression.designs.moments import CONSTANT

_CROWDED = 0.1  # the share of stored values from which BLAS multiplies columns faster, zeros and all
_PIECE = 1 << 19  # elements that are spread out for BLAS at once


class SparseDesign(Design):
    """The design of a SciPy CSC array."""

    def _standardise(self) -> None:
        X, values, moments = self.X, np.zeros(self.X.nnz), np.zeros((3, self.p))
        _scale(
            read_only(X.data),
            read_only(X.indices),
            read_only(X.indptr),
            self.weights,
            self.n,
            self.centred,
            values,
            moments,
        )
        self._columns = sparse.csr_array((values, X.indices, X.indptr), shape=X.shape[::-1])
        self.mean, self.scale, self._offsets = moments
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
        counts, crowd = np.diff(self._columns.indptr), _CROWDED * self.rows
        if counts[left].mean() * counts[right].mean() > crowd**2:
            height, products = max(256, _PIECE // len(right)), np.zeros((len(left), len(right)))
            for few, many in zip(self._pieces(left, height), self._pieces(right, height), strict=True):
                products += few @ many.T
        else:
            products = (self._columns[right] @ self._columns[left].T).toarray(order="F").T
        products -= np.outer(self._offsets[left], self._offsets[right])
        return products

    def group_grams(self, groups: Array) -> Array:
        # Given rows of its own, each group meets no other, and one product holds every block.
        taken, size = self._columns[groups.ravel()].tocoo(), groups.shape[1]
        rows = np.unique_inverse(taken.row.astype(np.int64) // size * self.rows + taken.col).inverse_indices
        apart = sparse.csr_array((taken.data, (taken.row, rows)), shape=(groups.size, taken.nnz + 1))
        products, offsets = (apart @ apart.T).tocoo(), self._offsets[groups]
        grams: Array = -offsets[:, :, None] * offsets[:, None]
        grams.reshape(-1, size)[products.row, products.col % size] += products.data
        return grams

    def take(self, columns: Array, weighted: bool = True) -> Array:
        taken: Array = self._columns[columns].toarray() - np.outer(self._offsets[columns], self.roots)
        return taken if weighted else taken * reciprocal(self.roots)

    def pack(self, columns: Array) -> Packed:
        taken = self._columns[columns]
        return Packed(
            taken.data, taken.indices.astype(np.uint32), taken.indptr.astype(np.uintp), self._offsets[columns]
        )

    def cache(self) -> ColumnCache:
        return _SparseCache(self)

    def _pieces(self, columns: Array, height: int) -> Iterator[Array]:
        """These columns' stored values with their zeros, for `height` rows at a time."""
        stored = self._columns
        cursors, ends = stored.indptr[columns], stored.indptr[columns + 1]
        for start, stop in threads.spans(self.rows, height):
            piece = np.full((len(columns), stop - start), 0.0)
            _spread(stored.data, stored.indices, cursors, ends, start, piece)
            yield piece


class _SparseCache:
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


@kernel
def _scale(
    data: Array, rows: Array, starts: Array, weights: Array, n: int, centred: bool, values: Array, moments: Array
) -> None:
    """Fill in the stored values of Z, and each column's mean, deviation and offset."""
    for j in range(starts.size - 1):
        peak, count, pivot = 0.0, 0, 0.0
        for i in range(starts[j], starts[j + 1]):
            if weights[rows[i]] > 0.0 and data[i] != 0.0:
                peak, count, pivot = max(peak, abs(data[i])), count + 1, data[i]
        if peak < 1e-307:
            continue
        unit = 2.0 ** max(min(math.floor(math.log2(peak)), 1000), -1000)
        # Only a column without zeros can lie far from 0, and moving it fills nothing in.
        origin = pivot / unit if centred and count == n else 0.0
        mean, square = 0.0, 0.0
        for i in range(starts[j], starts[j + 1]):
            if weights[rows[i]] > 0.0:
                values[i] = data[i] / unit - origin
                mean, square = mean + weights[rows[i]] * values[i], square + weights[rows[i]] * values[i] * values[i]
        mean *= centred
        deviation = math.sqrt(max(square - mean * mean, 0.0))
        varies = deviation > CONSTANT * abs(origin)
        gain = 1.0 / deviation if varies else 0.0
        for i in range(starts[j], starts[j + 1]):
            values[i] *= math.sqrt(weights[rows[i]]) * gain
        moments[0, j], moments[1, j], moments[2, j] = (mean + origin) * unit, deviation * varies * unit, mean * gain
