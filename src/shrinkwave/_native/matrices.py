"""Products and inverses of matrices that fit in the first cache, where a call to BLAS costs more than the work.

A matrix is a pointer to rows that are padded to whole vectors, so that no access needs a mask.
"""

from typing import Any, TypeAlias

import numpy as np

from shrinkwave._native.compile import jitable
from shrinkwave._native.vectors import VECTOR_BYTES, add_product, advance, lanes, read, times, write, zeros
from shrinkwave._types import Array

Pointer: TypeAlias = Any

LANES = VECTOR_BYTES // 4
"""The lanes of a vector in single precision, and of two in double."""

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
    return (count + LANES - 1) & -LANES


@jitable
def multiply(
    left: Pointer, down: int, across: int, right: Pointer, step: int, out: Pointer, rows: int, inner: int, width: int
) -> None:
    """`out = left @ right`, of shape (rows, width).

    `down` and `across` step through the rows and the columns of `left`, and `step` through the rows of `right`. Eight
    sums at once keep the multipliers busy, and fit any processor's registers. Past the end they repeat the last row.
    """
    n, last = lanes(out), rows - 1
    paired = width & -(2 * n)
    for r0 in range(0, rows, 4):
        r1, r2, r3 = min(r0 + 1, last), min(r0 + 2, last), min(r0 + 3, last)
        for column in range(0, paired, 2 * n):
            s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = zeros(out)
            for k in range(inner):
                u, v, at = read(right, k * step + column), read(right, k * step + column + n), k * across
                a, b, c, d = left[r0 * down + at], left[r1 * down + at], left[r2 * down + at], left[r3 * down + at]
                s0, s1 = add_product(s0, a, u), add_product(s1, a, v)
                s2, s3 = add_product(s2, b, u), add_product(s3, b, v)
                s4, s5 = add_product(s4, c, u), add_product(s5, c, v)
                s6, s7 = add_product(s6, d, u), add_product(s7, d, v)
            write(out, r0 * width + column, s0)
            write(out, r0 * width + column + n, s1)
            write(out, r1 * width + column, s2)
            write(out, r1 * width + column + n, s3)
            write(out, r2 * width + column, s4)
            write(out, r2 * width + column + n, s5)
            write(out, r3 * width + column, s6)
            write(out, r3 * width + column + n, s7)
    for r0 in range(0, rows if paired < width else 0, 8):
        r1, r2, r3, r4 = min(r0 + 1, last), min(r0 + 2, last), min(r0 + 3, last), min(r0 + 4, last)
        r5, r6, r7 = min(r0 + 5, last), min(r0 + 6, last), min(r0 + 7, last)
        s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = zeros(out)
        for k in range(inner):
            u, at = read(right, k * step + paired), k * across
            s0, s1 = add_product(s0, left[r0 * down + at], u), add_product(s1, left[r1 * down + at], u)
            s2, s3 = add_product(s2, left[r2 * down + at], u), add_product(s3, left[r3 * down + at], u)
            s4, s5 = add_product(s4, left[r4 * down + at], u), add_product(s5, left[r5 * down + at], u)
            s6, s7 = add_product(s6, left[r6 * down + at], u), add_product(s7, left[r7 * down + at], u)
        write(out, r0 * width + paired, s0)
        write(out, r1 * width + paired, s1)
        write(out, r2 * width + paired, s2)
        write(out, r3 * width + paired, s3)
        write(out, r4 * width + paired, s4)
        write(out, r5 * width + paired, s5)
        write(out, r6 * width + paired, s6)
        write(out, r7 * width + paired, s7)


@jitable
def transpose(matrix: Pointer, rows: int, columns: int, out: Pointer) -> None:
    """Write the transpose, with zeros in its padding."""
    height, width = padded(rows), padded(columns)
    for column in range(columns):
        for row in range(height - LANES, height, lanes(out)):
            write(out, column * height + row, zeros(out))
    for row in range(rows):
        for column in range(columns):
            out[column * height + row] = matrix[row * width + column]


@jitable
def _reduce_panel(panel: Pointer, first: int, width: int) -> None:
    """Gauss–Jordan elimination within the rows of four pivots, from `first` on."""
    for step in range(_PANEL):
        pivot = first + step
        reciprocal = np.float32(1.0) / panel[step * width + pivot]
        factors = panel[pivot], panel[width + pivot], panel[2 * width + pivot], panel[3 * width + pivot]
        for row in range(_PANEL):
            panel[row * width + pivot] = row == step
        for column in range(0, width, lanes(panel)):
            vector = times(reciprocal, read(panel, step * width + column))
            for row in range(_PANEL):
                at = row * width + column
                write(panel, at, vector if row == step else add_product(read(panel, at), -factors[row], vector))


@jitable
def invert(matrix: Pointer, size: int, spare: Pointer) -> None:
    """Invert a positive definite matrix in place, by Gauss–Jordan elimination. `spare` is room for another.

    Four pivots are taken at a time, so that a row is stored once for four products.
    """
    width, rows = padded(size), (size + _PANEL - 1) & -_PANEL
    for row in range(size, rows):
        for column in range(width):
            matrix[row * width + column] = row == column
    for first in range(0, rows, _PANEL):
        panel = advance(matrix, first * width)
        for other in range(rows - _PANEL):
            entries = advance(matrix, (other if other < first else other + _PANEL) * width + first)
            factors = advance(spare, other * _PANEL)
            factors[0], factors[1], factors[2], factors[3] = -entries[0], -entries[1], -entries[2], -entries[3]
            entries[0] = entries[1] = entries[2] = entries[3] = 0.0
        _reduce_panel(panel, first, width)
        for column in range(0, width, lanes(matrix)):
            a, b = read(panel, column), read(panel, width + column)
            c, d = read(panel, 2 * width + column), read(panel, 3 * width + column)
            for other in range(rows - _PANEL):
                at, factors = (other if other < first else other + _PANEL) * width + column, advance(spare, other * 4)
                vector = add_product(add_product(read(matrix, at), factors[0], a), factors[1], b)
                write(matrix, at, add_product(add_product(vector, factors[2], c), factors[3], d))
