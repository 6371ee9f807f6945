"""Products and inverses of matrices that fit in the first cache, where a call to BLAS costs more than the work.

A matrix is a pointer to rows that are padded to whole vectors.
"""

from typing import Any, TypeAlias

import numpy as np

from shrinkwave._native.compile import jitable
from shrinkwave._native.vectors import VECTOR_BYTES, add_product, advance, lanes, load, store, zeros
from shrinkwave._types import Array

Pointer: TypeAlias = Any

_PANEL = 4


def workspace(count: int, size: int, like: Array) -> Array:
    """Zeros for `count` matrices of at least `size` entries, each of which is aligned for vectors."""
    size = padded(size)
    memory = np.zeros(count * size + VECTOR_BYTES, like.dtype)
    start = -memory.ctypes.data % VECTOR_BYTES // like.itemsize
    return memory[start : start + count * size].reshape(count, size)


@jitable
def padded(count: int) -> int:
    """The count rounded up to whole vectors of either precision."""
    return -(-count // 16) * 16


@jitable
def multiply(
    left: Pointer, strides: tuple[int, int], right: Pointer, out: Pointer, rows: int, inner: int, width: int
) -> None:
    """`out = left @ right`, of shape (rows, width). `strides` step through the rows and the columns of `left`."""
    down, across = strides
    n, last = lanes(out), rows - 1
    for r0 in range(0, rows, 8):
        # Eight sums at once keep the multipliers busy. Past the end they repeat the last row.
        r1, r2, r3, r4 = min(r0 + 1, last), min(r0 + 2, last), min(r0 + 3, last), min(r0 + 4, last)
        r5, r6, r7 = min(r0 + 5, last), min(r0 + 6, last), min(r0 + 7, last)
        for column in range(0, width, n):
            s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = zeros(out)
            for k in range(inner):
                vector, at = load(right, k * width + column, n), k * across
                s0 = add_product(s0, left[r0 * down + at], vector)
                s1 = add_product(s1, left[r1 * down + at], vector)
                s2 = add_product(s2, left[r2 * down + at], vector)
                s3 = add_product(s3, left[r3 * down + at], vector)
                s4 = add_product(s4, left[r4 * down + at], vector)
                s5 = add_product(s5, left[r5 * down + at], vector)
                s6 = add_product(s6, left[r6 * down + at], vector)
                s7 = add_product(s7, left[r7 * down + at], vector)
            store(out, r0 * width + column, n, s0)
            store(out, r1 * width + column, n, s1)
            store(out, r2 * width + column, n, s2)
            store(out, r3 * width + column, n, s3)
            store(out, r4 * width + column, n, s4)
            store(out, r5 * width + column, n, s5)
            store(out, r6 * width + column, n, s6)
            store(out, r7 * width + column, n, s7)


@jitable
def transpose(matrix: Pointer, rows: int, columns: int, out: Pointer) -> None:
    """Write the transpose, with zeros in its padding."""
    for column in range(columns):
        for row in range(padded(rows)):
            out[column * padded(rows) + row] = matrix[row * padded(columns) + column] if row < rows else 0.0


@jitable
def _reduce_panel(panel: Pointer, first: int, width: int) -> None:
    """Gauss–Jordan elimination within the rows of four pivots, from `first` on."""
    n = lanes(panel)
    for step in range(_PANEL):
        pivot = first + step
        reciprocal = np.float32(1.0) / panel[step * width + pivot]
        factors = panel[pivot], panel[width + pivot], panel[2 * width + pivot], panel[3 * width + pivot]
        for row in range(_PANEL):
            panel[row * width + pivot] = row == step
        for column in range(0, width, n):
            vector = add_product(zeros(panel), reciprocal, load(panel, step * width + column, n))
            for row in range(_PANEL):
                at = row * width + column
                store(panel, at, n, vector if row == step else add_product(load(panel, at, n), -factors[row], vector))


@jitable
def invert(matrix: Pointer, size: int, spare: Pointer) -> None:
    """Invert a positive definite matrix in place, by Gauss–Jordan elimination. `spare` is room for another.

    Four pivots are taken at a time, so that a row is stored once for four products.
    """
    n, width, rows = lanes(matrix), padded(size), -(-size // _PANEL) * _PANEL
    for row in range(size, rows):
        for column in range(width):
            matrix[row * width + column] = row == column
    for first in range(0, rows, _PANEL):
        panel = advance(matrix, first * width)
        for row in range(rows):
            others = not first <= row < first + _PANEL
            for step in range(_PANEL):
                spare[row * _PANEL + step] = -matrix[row * width + first + step] if others else 0.0
            if others:
                store(matrix, row * width + first, _PANEL, zeros(matrix))
        _reduce_panel(panel, first, width)
        for column in range(0, width, n):
            a, b = load(panel, column, n), load(panel, width + column, n)
            c, d = load(panel, 2 * width + column, n), load(panel, 3 * width + column, n)
            for row in range(rows):
                at, factors = row * width + column, advance(spare, row * _PANEL)
                vector = add_product(add_product(load(matrix, at, n), factors[0], a), factors[1], b)
                store(matrix, at, n, add_product(add_product(vector, factors[2], c), factors[3], d))
