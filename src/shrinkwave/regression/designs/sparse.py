"""A sparse design. X is read where it lies, and its means are carried beside it, so that no zero is filled in."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import sparse

from shrinkwave._arrays import read_only
from shrinkwave._native import threads
from shrinkwave._native.compile import kernel, unsigned
from shrinkwave._types import Array
from shrinkwave.regression.designs.base import Design, Matrix, Packed, reciprocal
from shrinkwave.regression.designs.moments import CONSTANT, SAFE_SIZE

_CROWDED = 0.1  # the share of stored values from which BLAS multiplies columns faster, zeros and all
_SAFE_OFFSET = 5.0  # deviations: a mean that is taken out after a product magnifies its rounding by their square
_TASK = 1 << 19  # stored values of one thread's share of a product
_PIECE = 1 << 19  # elements that are spread out for BLAS at once


class SparseDesign(Design):
    """The design of a SciPy CSC array."""

    def _standardise(self) -> None:
        X, moments = self.X, np.zeros((4, self.p))
        rows, starts = read_only(X.indices), read_only(X.indptr)
        _find_moments(read_only(X.data), rows, starts, self.weights, self.n, self.centred, moments)
        (unit, origin, mean, deviation), values = moments, X.data
        self.mean, self.scale = (mean + origin) * unit, deviation * unit
        extreme = max(values.max(initial=0), -values.min(initial=0), 1 / unit.min()) > SAFE_SIZE
        if extreme or ((origin != 0) & (deviation > 0) & (abs(mean + origin) > _SAFE_OFFSET * deviation)).any():
            counts = np.diff(X.indptr)
            values = values * (self.weights > 0)[X.indices] / np.repeat(unit, counts) - np.repeat(origin, counts)
        else:
            mean, deviation = self.mean, self.scale
        self._columns = sparse.csr_array((values, X.indices, X.indptr), shape=X.shape[::-1])
        self._arrays = read_only(values), rows, starts
        self._gain = reciprocal(deviation)
        self._offsets = mean * self._gain
        self._cancellation = float(np.square(self._offsets).max())

    def correlate(self, residuals: Array) -> Array:
        weighted, products = np.multiply(residuals, self.roots, order="C"), np.empty((len(residuals), self.p))
        spans = threads.spans(self.p, self.p * _TASK // (self.X.nnz + 1))
        threads.run(lambda span: _correlate(*self._arrays, self._gain, weighted, *span, products), spans)
        return products

    def _correlate_with(self, columns: Array, residuals: Array) -> Array:
        products: Array = residuals @ self._scaled(columns).T
        return products

    def predict(self, columns: Array, coefs: Array) -> Array:
        sums = np.zeros((len(coefs), self.rows))
        _combine(*self._arrays, columns.astype(np.intp), np.multiply(coefs, self._gain[columns], order="C"), sums)
        fitted: Array = (sums - (coefs @ self._offsets[columns])[:, None]) * self.roots
        return fitted

    def _scaled(self, columns: Array) -> Matrix:
        """The stored values of `Z[:, columns].T`."""
        taken = self._columns[columns]
        taken.data *= self.roots[taken.indices]
        taken.data *= np.repeat(self._gain[columns], np.diff(taken.indptr))
        return taken

    def products(self, left: Array, right: Array) -> Array:
        counts, crowd = np.diff(self._columns.indptr), _CROWDED * self.rows
        if counts[left].mean() * counts[right].mean() > crowd**2:
            height, products = max(256, _PIECE // len(right)), np.zeros((len(left), len(right)))
            for few, many in zip(self._pieces(left, height), self._pieces(right, height), strict=True):
                products += few @ many.T
        else:
            products = (self._scaled(right) @ self._scaled(left).T).toarray(order="F").T
        products -= np.outer(self._offsets[left], self._offsets[right])
        return products

    def group_grams(self, groups: Array) -> Array:
        # Given rows of its own, each group meets no other, and one product holds every block.
        taken, size = self._scaled(groups.ravel()).tocoo(), groups.shape[1]
        rows = np.unique_inverse(taken.row.astype(np.int64) // size * self.rows + taken.col).inverse_indices
        apart = sparse.csr_array((taken.data, (taken.row, rows)), shape=(groups.size, taken.nnz + 1))
        products, offsets = (apart @ apart.T).tocoo(), self._offsets[groups]
        grams: Array = -offsets[:, :, None] * offsets[:, None]
        grams.reshape(-1, size)[products.row, products.col % size] += products.data
        return grams

    def take(self, columns: Array, weighted: bool = True) -> Array:
        taken: Array = self._scaled(columns).toarray() - np.outer(self._offsets[columns], self.roots)
        return taken if weighted else taken * reciprocal(self.roots)

    def pack(self, columns: Array) -> Packed:
        taken = self._scaled(columns)
        rows = taken.indices.astype(np.int32, copy=False).view(np.uint32)
        return Packed(taken.data, rows, taken.indptr.astype(np.uintp), self._offsets[columns])

    def _pieces(self, columns: Array, height: int) -> Iterator[Array]:
        """These columns' stored values with their zeros, for `height` rows at a time."""
        stored = self._columns
        cursors, ends = stored.indptr[columns], stored.indptr[columns + 1]
        for start, stop in threads.spans(self.rows, height):
            piece = np.full((len(columns), stop - start), 0.0)
            _spread(stored.data, stored.indices, cursors, ends, start, piece)
            piece *= self.roots[start:stop]
            piece *= self._gain[columns, None]
            yield piece


@kernel
def _correlate(
    values: Array, rows: Array, starts: Array, gain: Array, vectors: Array, first: int, last: int, out: Array
) -> None:
    for k in range(len(vectors)):
        for j in range(first, last):
            total, i = 0.0, unsigned(starts[j])
            while i < unsigned(starts[j + 1]):
                total, i = total + values[i] * vectors[k, unsigned(rows[i])], i + unsigned(1)
            out[k, j] = total * gain[j]


@kernel
def _combine(values: Array, rows: Array, starts: Array, columns: Array, coefs: Array, sums: Array) -> None:
    for k in range(len(coefs)):
        for slot, j in enumerate(columns):
            for i in range(unsigned(starts[j]), unsigned(starts[j + 1])):
                sums[k, unsigned(rows[i])] += coefs[k, slot] * values[i]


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
def _find_moments(data: Array, rows: Array, starts: Array, weights: Array, n: int, centred: bool, out: Array) -> None:
    """Fill in each column's unit and origin, and in those terms its mean and deviation."""
    for j in range(starts.size - 1):
        peak, count, pivot = 0.0, 0, 0.0
        for i in range(starts[j], starts[j + 1]):
            if weights[rows[i]] > 0.0 and data[i] != 0.0:
                peak, count, pivot = max(peak, abs(data[i])), count + 1, data[i]
        unit = 2.0 ** max(min(math.floor(math.log2(peak)), 1000), -1000) if count else 1.0
        # Only a column without zeros can lie far from 0, and moving it fills nothing in.
        origin, mean, square = pivot / unit if centred and count == n else 0.0, 0.0, 0.0
        for i in range(starts[j], starts[j + 1]):
            if weights[rows[i]] > 0.0:
                gap = data[i] / unit - origin
                mean, square = mean + weights[rows[i]] * gap * centred, square + weights[rows[i]] * gap * gap
        deviation = math.sqrt(max(square - mean * mean, 0.0))
        out[0, j], out[1, j], out[2, j] = unit, origin, mean
        out[3, j] = deviation * (deviation > CONSTANT * abs(origin))
